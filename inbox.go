package perdure

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/perdure-dev/perdure/internal/base/text"
	"github.com/perdure-dev/perdure/internal/session/fold"
	"github.com/perdure-dev/perdure/internal/session/record"
	"github.com/perdure-dev/perdure/journal"
)

const (
	maxPromptBytes = 8 << 20
	maxImageBytes  = 20 << 20
	maxKeyBytes    = 200
)

// ErrNothingToDo is the error of [Cancel], [Stop], [Decide], [Answer] and [Withdraw]
// when the session is not in the state that they answer.
var ErrNothingToDo = errors.New("there is nothing to answer")

// A rewordedError is one of the errors that callers test for, in words that fit its case better.
type rewordedError struct {
	kind    error
	message string
}

func reword(kind error, format string, args ...any) error {
	return rewordedError{kind, fmt.Sprintf(format, args...)}
}

func (r rewordedError) Error() string { return r.message }

func (r rewordedError) Unwrap() error { return r.kind }

// Submit stores a prompt without running it, and returns its turn's key. Any
// process may call it at any time. Prompts run in order, under [Agent.Drain] or
// whoever holds the session next; [Lookup] tells how one stands. A key that the
// session knows stores nothing. An [*Error] means that the store failed.
//
// A prompt to a turn that waits on a question answers it, and gives that turn's
// key: see [AsNewTurn].
func (a *Agent) Submit(ctx context.Context, session, prompt string, opts ...Option) (key string, err error) {
	o := collect(opts)
	request, err := a.promptItem(session, prompt, o)
	if err != nil {
		return "", err
	}
	key, err = a.submitAnswer(ctx, session, request, o)
	if key != "" || err != nil {
		return key, err
	}
	if _, err := a.Store.Post(ctx, session, request.Item); err != nil {
		return "", storeFailure(err)
	}
	return request.Payload.(*record.TurnStarted).Key, nil
}

// Steer stores a message that the running turn reads before its next step. If
// it comes too late for that, it stands before the next prompt, or
// [Agent.Drain] gives it a turn of its own. It answers a question that the turn
// waits on, and wakes a signal or timer. Of the options only [WithHome], [WithAuthor]
// and [WithKey] apply; a key makes repeating the call harmless.
func (a *Agent) Steer(ctx context.Context, session, message string, opts ...Option) error {
	o := collect(opts)
	request, err := a.promptItem(session, message, options{key: o.key, home: o.home})
	if err != nil {
		return err
	}
	p := request.Payload.(*record.TurnStarted)
	return post(ctx, a.Store, session, record.TurnKey(fold.SteerKey(p.Key)), request.Text, record.Steer{Home: &p.Home, Author: authorName(o.author)})
}

// Cancel asks for the end of the session's running or waiting turn. The process
// that runs it stops at once. If none does, the next to take the session closes
// the turn; [Agent.Abandon] does so now. Queued prompts then run. Given a
// subagent's session, it cancels the turn of its [Root].
func Cancel(ctx context.Context, store journal.Store, session string) error {
	return postCancel(ctx, store, session, false)
}

// Stop is [Cancel] that also holds the queue, so that the stopped turn stays the
// last one and can be resumed. [Session.Held] tells of the hold. It is lifted by
// [Agent.Resume], or by a prompt or steer that is sent after the stop.
func Stop(ctx context.Context, store journal.Store, session string) error {
	return postCancel(ctx, store, session, true)
}

func postCancel(ctx context.Context, store journal.Store, session string, hold bool) error {
	root, err := Root(ctx, store, session)
	if err != nil {
		return err
	}
	state, _, err := lookAtTurn(ctx, store, root)
	if err != nil {
		return err
	}
	if !state.Turn.Open() {
		return reword(ErrNothingToDo, "there is nothing to cancel: the last turn of session %q is %s", root, state.Turn.Status)
	}
	return post(ctx, store, root, "cancel:"+newKey(), "", record.Cancel{Turn: state.Turn.Number, Hold: hold})
}

// lookAtTurn reads a session that must have a turn.
func lookAtTurn(ctx context.Context, store journal.Store, session string) (*fold.State, fold.Inbox, error) {
	state, in, err := fold.Look(ctx, store, session)
	if err == nil && state.Turn.Number == 0 {
		err = notFound(session)
	}
	return state, in, err
}

func post(ctx context.Context, store journal.Store, session, key, text string, p record.Payload) error {
	item, err := record.Item(key, text, p)
	if err != nil {
		return err
	}
	if _, err := store.Post(ctx, session, item); err != nil {
		return storeFailure(err)
	}
	return nil
}

func newKey() string { return strings.ToLower(rand.Text()[:16]) }

// promptItem checks a prompt and wraps it for the inbox.
func (a *Agent) promptItem(session, prompt string, o options) (fold.Item, error) {
	if err := errors.Join(a.check(session), checkPrompt(prompt, o), checkClientTools(o.clientTools)); err != nil {
		return fold.Item{}, err
	}
	home, err := a.promptHome(o)
	if err != nil {
		return fold.Item{}, err
	}
	p := &record.TurnStarted{Key: cmp.Or(o.key, newKey()), Home: home, Images: o.images, Schema: o.schema}
	p.Goal, err = o.storedGoal()
	if err != nil {
		return fold.Item{}, err
	}
	p.TakeBack = o.takeBack
	p.ClientTools = o.clientTools
	for name, value := range o.metadata {
		encoded, err := json.Marshal(value)
		if err != nil {
			return fold.Item{}, fmt.Errorf("the metadata %q cannot be stored as JSON: %w", name, err)
		}
		if p.Metadata == nil {
			p.Metadata = map[string]json.RawMessage{}
		}
		p.Metadata[name] = encoded
	}
	item, err := record.Item(record.TurnKey(p.Key), text.Valid(prompt), p)
	return fold.Item{Item: item, Payload: p}, err
}

// promptHome returns the home that [WithHome] gave, or else the agent's.
func (a *Agent) promptHome(o options) (record.Home, error) {
	own, err := a.home("")
	if o.home == nil {
		return own, err
	}
	home := record.Home(*o.home)
	if home.Workspace != "" {
		return home, nil
	}
	home.Workspace = own.Workspace
	return home, err
}

func checkPrompt(prompt string, o options) error {
	pictures := 0
	for _, image := range o.images {
		if len(image.Data) == 0 || !strings.HasPrefix(image.MediaType, "image/") {
			return errors.New(`an image needs its bytes and a media type such as "image/png"`)
		}
		pictures += len(image.Data)
	}
	switch {
	case len(prompt) > maxPromptBytes:
		return fmt.Errorf("the prompt has %d bytes, and the limit is %d: put the text in a file that the agent can read", len(prompt), maxPromptBytes)
	case pictures > maxImageBytes:
		return fmt.Errorf("the images have %d bytes, and the limit is %d: send fewer or smaller ones", pictures, maxImageBytes)
	case strings.TrimSpace(prompt) == "" && pictures == 0:
		return errors.New("the prompt is empty: say what the agent should do")
	case len(o.key) > maxKeyBytes || !utf8.ValidString(o.key) || strings.ContainsFunc(o.key, unicode.IsControl):
		return fmt.Errorf("the turn key is not valid: use at most %d bytes of plain text", maxKeyBytes)
	case o.schema != nil:
		_, err := resolveSchema(o.schema)
		return err
	}
	return nil
}
