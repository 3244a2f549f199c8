package server

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/perdure-dev/perdure"
	"github.com/perdure-dev/perdure/internal/base/snapshot"
	"github.com/perdure-dev/perdure/internal/base/text"
	"github.com/perdure-dev/perdure/internal/runner"
	"github.com/perdure-dev/perdure/internal/session/checkpoint"
	"github.com/perdure-dev/perdure/journal"
)

// A problem is the one shape of an error.
type problem struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
	// Code is what OpenAI's clients look for, where they know one.
	Code string `json:"code,omitempty"`

	status     int
	retryAfter time.Duration
}

func (p *problem) Error() string { return p.Message }

// statusClientLeft is only ever seen in the log and the metrics.
const statusClientLeft = 499

var kinds = map[int]string{
	http.StatusBadRequest: "bad_request", http.StatusUnauthorized: "unauthorized", http.StatusForbidden: "forbidden",
	http.StatusNotFound: "not_found", http.StatusMethodNotAllowed: "method_not_allowed", http.StatusConflict: "conflict",
	http.StatusRequestEntityTooLarge: "too_large", http.StatusTooManyRequests: "too_many",
	http.StatusServiceUnavailable: "unavailable", http.StatusInternalServerError: string(perdure.Storage), statusClientLeft: "cancelled",
}

var errDraining = refuse(http.StatusServiceUnavailable, "the server is shutting down; what it has accepted is stored, so ask again when it is back")

func refuse(status int, format string, args ...any) *problem {
	p := &problem{Kind: kinds[status], Message: fmt.Sprintf(format, args...), status: status}
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		p.retryAfter = time.Second
	}
	return p
}

// badRequest blames the client for an error, if there is one.
func badRequest(err error) error {
	if _, stores := errors.AsType[*perdure.Error](err); err == nil || stores {
		return err
	}
	return refuse(http.StatusBadRequest, "%v", err)
}

func problemOf(err error) *problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	if p := tenantProblem(err); p != nil {
		return p
	}
	if large, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return refuse(http.StatusRequestEntityTooLarge, "the body has more than %d bytes: send less, or raise server.max_body", large.Limit)
	}
	if _, invalid := errors.AsType[runner.InvalidError](err); invalid {
		return refuse(http.StatusBadRequest, "%v", err)
	}
	switch {
	case errors.Is(err, runner.ErrClosed):
		return errDraining
	case errors.Is(err, runner.ErrQueueFull):
		return refuse(http.StatusTooManyRequests, "%v: try later, or raise server.max_queue", err)
	case errors.Is(err, perdure.ErrBadAnswer):
		return refuse(http.StatusBadRequest, "%v", err)
	case errors.Is(err, journal.ErrNotFound):
		return refuse(http.StatusNotFound, "%v", err)
	case errors.Is(err, journal.ErrBusy):
		return &problem{Kind: string(perdure.SessionBusy), Message: err.Error(), status: http.StatusConflict}
	case errors.Is(err, journal.ErrExists), errors.Is(err, perdure.ErrNothingToDo), errors.Is(err, perdure.ErrNoSuchTurn), errors.Is(err, runner.ErrSubagent):
		return refuse(http.StatusConflict, "%v", err)
	case errors.Is(err, checkpoint.ErrNothing), errors.Is(err, checkpoint.ErrOpen), errors.Is(err, snapshot.ErrGone),
		errors.Is(err, snapshot.ErrTooLarge), errors.Is(err, snapshot.ErrTooWide):
		return refuse(http.StatusConflict, "%v", err)
	case errors.Is(err, context.Canceled):
		return refuse(statusClientLeft, "the client has left")
	}
	return refuse(http.StatusInternalServerError, "%v", err)
}

func (p *problem) write(w http.ResponseWriter) {
	if p.status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	if p.retryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(p.retryAfter.Seconds()))))
	}
	_ = reply(w, p.status, p.body()) // a problem always encodes
}

func (p *problem) body() any { return map[string]*problem{"error": p} }

func reply(w http.ResponseWriter, status int, value any) error {
	var body bytes.Buffer
	if err := text.WriteJSON(&body, value); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(body.Len()))
	w.WriteHeader(status)
	_, _ = w.Write(body.Bytes()) // a client that has left needs no answer
	return nil
}

// bodyTimeout is how long a client has for sending a body.
const bodyTimeout = time.Minute

// decode reads a JSON object, and refuses fields that it does not know. No body is an empty object.
func decode(w http.ResponseWriter, r *http.Request, into any) error {
	return readJSON(w, r, into, true)
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength == 0 {
		return nil, nil
	}
	body, err := io.ReadAll(r.Body)
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return nil, err
	} else if err != nil {
		return nil, refuse(http.StatusBadRequest, "the body did not arrive whole: %v", err)
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Time{}) // it would end a request that waits
	return body, nil
}

func readJSON(w http.ResponseWriter, r *http.Request, into any, strict bool) error {
	body, err := readBody(w, r)
	if len(body) == 0 {
		return err
	}
	d := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(body, []byte("\uFEFF"))))
	if d.UseNumber(); strict {
		d.DisallowUnknownFields()
	}
	if err = d.Decode(into); err == nil {
		if _, err = d.Token(); !errors.Is(err, io.EOF) {
			err = errors.New("more follows the object")
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return refuse(http.StatusBadRequest, "%q cannot be a JSON %s: give %s", jsonPath(wrong.Field), wrong.Value, jsonKind(wrong.Type))
	} else if ok {
		err = errors.New("it is a JSON " + wrong.Value)
	}
	if _, ok := errors.AsType[base64.CorruptInputError](err); ok {
		return refuse(http.StatusBadRequest, `an image's "data" is not base64: give it in the standard alphabet with padding, and with no "data:" before it`)
	}
	cause := text.Line(strings.TrimPrefix(err.Error(), "json: "), 200)
	if strings.HasPrefix(cause, "unknown field") { // the decoder has no type for this error
		cause += "; this route takes " + strings.Join(jsonFields(reflect.TypeOf(into), true), ", ")
	}
	return refuse(http.StatusBadRequest, "the body is not the JSON object that /openapi.json describes: %s", cause)
}

// jsonPath drops the names of embedded Go types, which alone begin with a capital, from a field's path.
func jsonPath(field string) string {
	for {
		first, rest, nested := strings.Cut(field, ".")
		if !nested || first == strings.ToLower(first) {
			return field
		}
		field = rest
	}
}

// A query reads a request's parameters, and keeps the first mistake.
type query struct {
	r   *http.Request
	err error
}

func (q *query) number(name string, otherwise, least, most int) int {
	given := q.r.URL.Query().Get(name)
	if given == "" {
		return otherwise
	}
	n, err := strconv.Atoi(given)
	if (err != nil || n < least || n > most) && q.err == nil {
		q.err = refuse(http.StatusBadRequest, "%s=%s is not valid: give a whole number from %d to %d", name, text.Line(given, 40), least, most)
	}
	return n
}

func (q *query) flag(name string) bool {
	values := q.r.URL.Query()
	on, err := strconv.ParseBool(values.Get(name))
	if values.Get(name) == "" {
		return values.Has(name)
	}
	if err != nil && q.err == nil {
		q.err = refuse(http.StatusBadRequest, "%s=%s is not valid: give true or false", name, text.Line(values.Get(name), 40))
	}
	return on
}

// heartbeat is how often a silent stream says that it is alive, to proxies and clients.
const heartbeat = runner.Heartbeat

// An eventStream writes server-sent events. It keeps the first error, after which it writes nothing.
type eventStream struct {
	w     http.ResponseWriter
	begun bool
	err   error
}

func (s *eventStream) begin() {
	if !s.begun {
		s.begun = true
		s.w.Header().Set("Content-Type", "text/event-stream")
		s.w.Header().Set("X-Accel-Buffering", "no")
		s.w.WriteHeader(http.StatusOK)
	}
}

func (s *eventStream) write(raw string) {
	if s.begin(); s.err == nil {
		_, s.err = io.WriteString(s.w, raw)
	}
}

// send writes a value, with an id unless that is 0.
func (s *eventStream) send(id int64, value any) {
	if id != 0 {
		s.write("id: " + strconv.FormatInt(id, 10) + "\n")
	}
	if s.write("data: "); s.err == nil {
		s.err = text.WriteJSON(s.w, value)
	}
	s.write("\n")
}

func (s *eventStream) flush() {
	if s.begun && s.err == nil {
		s.err = http.NewResponseController(s.w).Flush()
	}
}
