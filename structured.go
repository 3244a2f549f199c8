package perdure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// RunAs is [Agent.Run] for an answer of type T, whose schema comes from its json
// and jsonschema tags. A tag such as `enum:"low,high"` lists a field's values.
// A model whose answer does not fit the schema, cannot be decoded into T or fails
// a check given by [WithValidator] is told why, twice at most.
func RunAs[T any](ctx context.Context, agent *Agent, session, prompt string, opts ...Option) (T, Result, error) {
	var none T
	schema, err := schemaFor[T]()
	if err != nil {
		return none, Result{}, fmt.Errorf("%T cannot be an answer: %w", none, err)
	}
	decodes := WithValidator(func(T) error { return nil })
	result, err := agent.Run(ctx, session, prompt, slices.Concat([]Option{decodes}, opts, []Option{WithSchema(schema), wrapAnswer[T]})...)
	if err != nil {
		return none, result, err
	}
	answer, err := decodeAnswer[T](result.Output, !isObject(reflect.TypeFor[T]()))
	if err != nil {
		return answer, result, fmt.Errorf("the answer does not fit %T: %w", none, err)
	}
	return answer, result, nil
}

// WithValidator adds a check of the answer to [RunAs], or to a turn with
// [WithSchema]. The answer is decoded into T, and an error of check goes to the
// model, which tries again. It may be called more than once for an answer.
//
// A function cannot be stored: a turn that [Agent.Resume] or [Agent.Drain] takes
// up is checked against its schema alone. Repeat the same call to keep the check.
func WithValidator[T any](check func(T) error) Option {
	return func(o *options) {
		o.validators = append(o.validators, func(output []byte, wrapped bool) error {
			answer, err := decodeAnswer[T](output, wrapped)
			if err != nil {
				return err
			}
			return check(answer)
		})
	}
}

// A wrapper holds an answer that is no object, since providers want one at the top.
type wrapper[T any] struct {
	Value T `json:"value"`
}

func wrapAnswer[T any](o *options) { o.wrapped = !isObject(reflect.TypeFor[T]()) }

func decodeAnswer[T any](output []byte, wrapped bool) (T, error) {
	var answer wrapper[T]
	var target any = &answer.Value
	if wrapped {
		target = &answer
	}
	err := json.Unmarshal(output, target)
	if _, isTime := errors.AsType[*time.ParseError](err); isTime {
		err = fmt.Errorf("write a time in full, as in 2030-01-31T09:00:00Z: %w", err)
	}
	return answer.Value, err
}

// validate runs the caller's checks on an answer.
func (o options) validate(output []byte) error {
	for _, validator := range o.validators {
		if err := validator(output, o.wrapped); err != nil {
			return err
		}
	}
	return nil
}

// checkAnswer says why the last reply is not the answer that the turn's schema and its caller want.
func (t *turn) checkAnswer() error {
	if err := satisfies(t.Turn.Schema, t.Turn.Text); err != nil {
		return err
	}
	if t.Turn.Key != t.driver.ownKey {
		return nil // the caller's checks are not for a turn that comes before its own
	}
	return t.driver.options.validate([]byte(unfenced(t.Turn.Text)))
}

// isObject is false for a struct with an encoding of its own, such as time.Time.
func isObject(t reflect.Type) bool {
	if t.Kind() != reflect.Struct && t.Kind() != reflect.Map {
		return false
	}
	schema, err := taggedSchema(t)
	return err == nil && schema.Type == "object"
}

func schemaFor[T any]() (json.RawMessage, error) {
	t := reflect.TypeFor[T]()
	if !isObject(t) {
		t = reflect.TypeFor[wrapper[T]]()
	}
	schema, err := taggedSchema(t)
	if err != nil {
		return nil, err
	}
	return json.Marshal(schema)
}

func resolveSchema(raw json.RawMessage) (*jsonschema.Resolved, error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(raw, &schema); err != nil {
		return nil, fmt.Errorf("the answer's schema is not a JSON Schema: %w", schemaMistake(err))
	}
	schema.Schema = "" // the drafts differ in nothing that providers support
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("the answer's schema cannot be used: %w", err)
	}
	return resolved, nil
}

// schemaMistake words an error of decoding a schema without the decoder's Go types.
func schemaMistake(err error) error {
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	if wrong.Field == "" {
		return fmt.Errorf(`it has a JSON %s where an object such as {"type": "string"} belongs`, wrong.Value)
	}
	keyword := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
	return fmt.Errorf("a JSON %s does not belong under %q", wrong.Value, keyword)
}

// satisfies says why an answer does not fit a schema, or returns nil.
func satisfies(schema json.RawMessage, answer string) error {
	resolved, err := resolveSchema(schema)
	if err != nil {
		return err
	}
	var value any
	if json.Unmarshal([]byte(unfenced(answer)), &value) != nil {
		return errors.New("it is not one JSON value")
	}
	return resolved.Validate(value)
}

// unfenced takes off a Markdown code fence that encloses the whole answer.
func unfenced(answer string) string {
	answer = strings.TrimSpace(answer)
	inner, opens := strings.CutPrefix(answer, "```")
	inner, closes := strings.CutSuffix(inner, "```")
	if !opens || !closes {
		return answer
	}
	language, rest, _ := strings.Cut(inner, "\n")
	if strings.EqualFold(strings.TrimSpace(language), "json") {
		inner = rest
	}
	return strings.TrimSpace(inner)
}
