package perdure

import (
	"context"
	"time"

	"github.com/perdure-dev/perdure/internal/session/fold"
	"github.com/perdure-dev/perdure/internal/session/record"
	"github.com/perdure-dev/perdure/journal"
	"github.com/perdure-dev/perdure/tool"
)

// Queued is a message that is stored and that no turn has read yet.
type Queued struct {
	// Key names the message for [Withdraw]. A prompt's is that of its turn.
	Key  string `json:"key"`
	Text string `json:"text"`
	// Steer says that it came from [Agent.Steer], and is no prompt.
	Steer bool      `json:"steer,omitempty"`
	Time  time.Time `json:"time"`
}

// Queue returns the prompts and steers that wait in a session, oldest first.
func Queue(ctx context.Context, store journal.Store, session string) ([]Queued, error) {
	in, err := fold.ReadWholeInbox(ctx, store, session)
	if err != nil {
		return nil, err
	}
	queue := []Queued{}
	for _, item := range in.Messages() {
		_, steer := item.Payload.(*record.Steer)
		queue = append(queue, Queued{Key: record.KeyOfTurn(item.Key), Text: item.Text, Steer: steer, Time: item.Time})
	}
	return queue, nil
}

// Withdraw takes back a queued message, by its key from [Queue] or
// [Agent.Submit]. If its turn has started meanwhile, that is cancelled. The key
// stays used, and its result is Cancelled with a Turn of 0.
//
// [Queue], [Lookup] and [Inspect] show the change at once. The [EventWithdrawn]
// is stored before the running turn's next step, or by the next [Agent.Drain].
//
// It fails with [ErrNothingToDo] if the message has been dealt with, and with
// [journal.ErrNotFound] if the session has no such key.
func Withdraw(ctx context.Context, store journal.Store, session, key string) error {
	in, err := fold.ReadInboxFor(ctx, store, session, key)
	if err != nil {
		return err
	}
	if !in.Waits(key) {
		result, err := Lookup(ctx, store, session, key)
		if err != nil {
			return err
		}
		if result.Status != Running && result.Status != Waiting {
			return reword(ErrNothingToDo, "there is nothing to withdraw: the turn %q is not queued, as it is %s", key, result.Status)
		}
	}
	return post(ctx, store, session, "withdraw:"+key, "", record.Withdrawn{Key: key})
}

// withdrawnResult is the result of a prompt that never became a turn.
func withdrawnResult(session, key string) Result {
	return Result{Session: session, Key: key, Status: Cancelled, Pending: []tool.Call{}}
}
