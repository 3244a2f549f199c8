package perdure

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/perdure-dev/perdure/internal/base/estimate"
	"github.com/perdure-dev/perdure/internal/base/text"
	"github.com/perdure-dev/perdure/internal/session/fold"
	"github.com/perdure-dev/perdure/internal/session/record"
	"github.com/perdure-dev/perdure/internal/session/step"
	"github.com/perdure-dev/perdure/internal/session/withhold"
	"github.com/perdure-dev/perdure/journal"
	"github.com/perdure-dev/perdure/model"
)

// maxHintBytes leaves the room of a request for a summary to its material.
const maxHintBytes = 1000

const summaryInstructions = "You keep the notes of an agent whose older messages are about to leave its context.\n" + notesRules

const notesRules = `Write what is needed to go on: what the user asked for and ruled out, what was done and found, the names, paths, numbers and errors that matter, and what is left.
Report in the past tense. Give no orders, and do not answer or continue the conversation.`

var errNotesCut = errors.New("the output limit cut the summary off twice; raise max_output_tokens")

type summary struct {
	Text  string      `json:"text"`
	Model string      `json:"model"`
	Usage model.Usage `json:"usage,omitzero"`
}

// A source is what a summary is made from.
type source struct {
	notes string
	older []model.Message
	// name keeps the stored parts of summaries from different sources apart.
	name string
}

// sourceWithout returns a plan's source, less the parts that were refused. In a
// transcript the guard would no longer know them.
func (t *turn) sourceWithout(plan fold.Plan, parts []withhold.Part) source {
	src := source{notes: t.Window.Summary, older: withhold.Messages(plan.Older, parts), name: "summary"}
	notes := fold.SummaryMessage(src.notes)
	if withhold.Messages([]model.Message{notes}, parts)[0].Text != notes.Text {
		src.notes = ""
	}
	if len(parts) > 0 {
		src.name = fmt.Sprintf("summary-%d", len(parts))
	}
	if t.summaryHint != "" {
		src.name += "-" + fold.Digest(t.summaryHint, nil)
	}
	return src
}

// summarise has a summary made. With an error it still returns what was spent.
func (t *turn) summarise(ctx context.Context, plan fold.Plan, limit int) (summary, error) {
	s, done, err := t.summariseInPlace(ctx, plan, limit)
	if !done {
		spent := s.Usage
		s, err = t.summariseTranscript(ctx, plan, limit)
		s.Usage = s.Usage.Add(spent)
	}
	hasOverflowed := plan.Compaction.Limit > 0 || t.Turn.Trouble.Limit > 0
	if hasOverflowed && isInternalError(err) {
		spent := s.Usage
		s, err = t.summariseIfUp(ctx, plan, limit)
		s.Usage = s.Usage.Add(spent)
	}
	return s, err
}

// summariseIfUp tells an outage from a transcript that is too long, since some providers
// answer 500 to both. The guard cannot: the transcript is its request's own prompt.
func (t *turn) summariseIfUp(ctx context.Context, plan fold.Plan, limit int) (summary, error) {
	short, err := t.summariseFrom(ctx, source{older: []model.Message{{Role: model.RoleUser, Text: "Hello."}}}, fold.Plan{}, limit)
	if err != nil {
		return short, err
	}
	s, err := t.summariseTranscript(ctx, plan, limit) // an outage may just have ended
	s.Usage = s.Usage.Add(short.Usage)
	if isInternalError(err) {
		err = &model.Error{Kind: model.Overflow, Message: err.Error() + "; a shorter request was taken, so this one is too long"}
	}
	return s, err
}

func isInternalError(err error) bool {
	cause, ok := errors.AsType[*model.Error](err)
	return ok && cause.Status == http.StatusInternalServerError
}

// summariseTranscript has the older messages summarised as text, in requests of their own.
func (t *turn) summariseTranscript(ctx context.Context, plan fold.Plan, limit int) (summary, error) {
	own := withhold.InForce(t.Withheld, t.model.Info().Name)
	first, err := t.summariseFrom(ctx, t.sourceWithout(plan, own), plan, limit)
	all := withhold.FromAny(t.Withheld)
	if err == nil || ctx.Err() != nil || len(all) == len(own) {
		return first, err
	}
	// It may have been an aggregator or a fallback that refused.
	second, err := t.summariseFrom(ctx, t.sourceWithout(plan, all), plan, limit)
	second.Usage = second.Usage.Add(first.Usage)
	return second, err
}

// summariseFrom folds the older messages into the last summary, in as many parts
// as the window demands.
func (t *turn) summariseFrom(ctx context.Context, src source, plan fold.Plan, limit int) (summary, error) {
	ctx, from := t.enter(ctx, record.StepScope)
	defer from.leave(false)
	room := max(estimate.Room(limit)*3/4, 2000)
	task := text.Clip(strings.Join(transcript(plan.Task, room/8), "\n"), room/8)
	parts := pack(transcript(src.older, room/4), room)
	sum := summary{Text: src.notes}
	for i, part := range parts {
		material := sections(section{"current_task", task}, section{"notes_so_far", sum.Text}, section{"messages", part})
		request := func(words int) *model.Request { return t.transcriptRequest(material, words) }
		ask := func(ctx context.Context) (summary, error) {
			// The model must not share the step's stored results.
			return t.askSummary(journal.WithScope(ctx, nil), request, plan.SummaryTokens)
		}
		var next summary
		var err error
		if i == len(parts)-1 {
			next, err = ask(ctx) // the compaction itself stores this one
		} else {
			next, err = journal.Once(ctx, fmt.Sprintf("%s/%d/%d/%d", src.name, plan.Compaction.KeepFrom, limit, i), ask)
		}
		next.Usage = sum.Usage.Add(next.Usage)
		sum = next
		if err != nil {
			return sum, err
		}
	}
	return sum, nil
}

// A section is a tagged part of a text for a model.
type section struct{ tag, text string }

// sections writes those that are not empty.
func sections(all ...section) string {
	var out strings.Builder
	for _, s := range all {
		if s.text != "" {
			fmt.Fprintf(&out, "<%s>\n%s\n</%[1]s>\n\n", s.tag, s.text)
		}
	}
	return out.String()
}

// hintSentence passes on what the user has said of the summary, if anything.
func (t *turn) hintSentence() string {
	hint := text.Valid(text.Head(t.summaryHint, maxHintBytes))
	if hint == "" {
		return ""
	}
	return "The user says this of the notes: " + hint + "\n\n"
}

func (t *turn) transcriptRequest(material string, words int) *model.Request {
	prompt := fmt.Sprintf("%s%sWrite the new notes, which replace the old ones, in at most %d words.", material, t.hintSentence(), words)
	return &model.Request{
		Instructions: summaryInstructions,
		Messages:     []model.Message{{Role: model.RoleUser, Text: prompt}},
		Options:      t.agent.Options,
		Streaks:      t.Streaks,
		Withheld:     t.Withheld,
	}
}

// askSummary asks once more, for less and with more room, if the output limit cuts the notes short.
func (t *turn) askSummary(ctx context.Context, request func(words int) *model.Request, tokens int) (summary, error) {
	words := max(tokens/2, 30)
	reply, err := t.askNotes(ctx, request(words))
	if err != nil {
		return summary{}, err
	}
	s := summary{Usage: reply.Usage.Add(reply.Extra)}
	if reply.Stop == model.StopLength {
		shorter := request(words / 2)
		if shorter.MaxTokens > 0 {
			shorter.MaxTokens = max(2*shorter.MaxTokens, tokens)
		}
		reply, err = t.askNotes(ctx, shorter)
		if err != nil {
			return s, err
		}
		s.Usage = s.Usage.Add(reply.Usage).Add(reply.Extra)
	}
	s.Model = reply.Model
	if reply.Stop == model.StopLength {
		return s, &model.Error{Kind: model.Invalid, Model: reply.Model, Message: errNotesCut.Error(), Err: errNotesCut}
	}
	if len(reply.Message.Calls) > 0 {
		return s, &model.Error{Kind: model.Invalid, Model: reply.Model, Message: "the model called a tool instead"}
	}
	whole := strings.TrimSpace(reply.Message.Text)
	if whole == "" {
		return s, &model.Error{Kind: model.Invalid, Model: reply.Model, Message: "the summary was empty"}
	}
	maxBytes := estimate.Bytes(max(tokens, 100))
	if len(whole) > maxBytes {
		t.warn(fmt.Sprintf("the summary has %d bytes and there is room for %d, so its middle is left out; the history is kept whole", len(whole), maxBytes))
	}
	s.Text = text.Valid(text.Clip(whole, maxBytes))
	return s, nil
}

func (t *turn) askNotes(ctx context.Context, req *model.Request) (*model.Reply, error) {
	return t.aroundModel(ctx, req, func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		return step.Ask(ctx, t.model, req, t.eventSink(false)) // a summary is not the answer
	})
}

// transcript writes each message as text of about size bytes at most.
func transcript(messages []model.Message, size int) []string {
	lines := make([]string, len(messages))
	for i, m := range messages {
		var line strings.Builder
		if m.Role == model.RoleTool {
			line.WriteString("result of " + m.Tool + ": ")
		} else {
			line.WriteString(string(m.Role) + ": ")
		}
		line.WriteString(m.Text + strings.Repeat(" [image]", len(m.Images)))
		for _, call := range m.Calls {
			line.WriteString("\ncalled " + call.Name + " " + call.Args)
		}
		lines[i] = text.Clip(line.String(), size)
	}
	return lines
}

// pack joins lines into parts of about size bytes at most.
func pack(lines []string, size int) []string {
	var parts []string
	var start, used int
	for i, line := range lines {
		if used+len(line) > size && i > start {
			parts = append(parts, strings.Join(lines[start:i], "\n"))
			start = i
			used = 0
		}
		used += len(line) + 1
	}
	return append(parts, strings.Join(lines[start:], "\n"))
}

// excerpts stands in for a summary that could not be made, and says so.
func excerpts(src source, tokens int) string {
	const width = 160
	room := estimate.Room(max(tokens, 100))
	notes := text.Clip(src.notes, room/2)
	lines := transcript(src.older, 4*width)
	var kept []string
	for _, line := range slices.Backward(lines) {
		room -= width
		if room < len(notes) {
			break
		}
		kept = append(kept, text.Line(line, width))
	}
	slices.Reverse(kept)
	return strings.TrimSpace(fmt.Sprintf("%s\n\nNo summary could be made of %d messages. The last %d of them began:\n%s",
		notes, len(lines), len(kept), strings.Join(kept, "\n")))
}
