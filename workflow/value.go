package workflow

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxNameBytes = 200
	// maxValueBytes bounds one stored value. All of a run's are in memory while it is at work.
	maxValueBytes = 8 << 20
)

func checkName(name string) error {
	if name == "" || len(name) > maxNameBytes || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("the name %.80q is not valid: use 1 to %d bytes of plain text", name, maxNameBytes)
	}
	return nil
}

func encode(value any) (json.RawMessage, error) {
	encoded, err := json.Marshal(value)
	if err == nil && len(encoded) > maxValueBytes {
		return nil, fmt.Errorf("it has %d bytes as JSON, and the limit is %d: keep it in a file or a database, and pass on its name", len(encoded), maxValueBytes)
	}
	return encoded, err
}

// decode refuses what encoding/json would drop in silence: a field that T has
// lost, and a null where T cannot be nil.
func decode[T any](stored []byte) (T, error) {
	var value, none T
	stored = bytes.TrimSpace(stored)
	if len(stored) == 0 || (string(stored) == "null" && !takesNull[T]()) {
		return none, errors.New("there is no value")
	}
	if stored[0] == '"' {
		// A string has no fields to lose, and a decoder would copy it several times.
		if err := json.Unmarshal(stored, &value); err != nil {
			return none, err
		}
		return value, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(stored))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&value); err != nil {
		return none, err
	}
	if decoder.InputOffset() < int64(len(stored)) {
		return none, errors.New("it is more than one JSON value")
	}
	return value, nil
}

func takesNull[T any]() bool {
	if _, custom := any(new(T)).(json.Unmarshaler); custom {
		return true
	}
	switch reflect.TypeFor[T]().Kind() {
	case reflect.Pointer, reflect.Map, reflect.Slice, reflect.Interface:
		return true
	}
	return false
}

// toText writes a workflow's input or output as the text of a message.
func toText[T any](value T) (string, error) {
	if plain, isText := any(&value).(*string); isText {
		return *plain, nil
	}
	encoded, err := encode(value)
	return string(encoded), err
}

// fromText undoes [toText].
func fromText[T any](text string) (T, error) {
	var value T
	if plain, isText := any(&value).(*string); isText {
		*plain = text
		return value, nil
	}
	return decode[T]([]byte(text))
}
