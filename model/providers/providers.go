// Package providers turns a name such as "anthropic:claude-sonnet-5-5" or
// "ollama:qwen3:8b" into a model that knows its context window and its price.
package providers

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/perdure-dev/perdure/internal/base/suggest"
	"github.com/perdure-dev/perdure/model"
	"github.com/perdure-dev/perdure/model/internal/family"
	"github.com/perdure-dev/perdure/model/openai"
)

// API names a wire protocol.
type API string

// The protocols.
const (
	OpenAIChat      API = "openai-chat"
	OpenAIResponses API = "openai-responses"
	Anthropic       API = "anthropic"
	Gemini          API = "gemini"
)

// A Provider is a server of models. Under a built-in name, each zero field
// keeps its built-in value.
type Provider struct {
	// API defaults to [OpenAIChat].
	API API
	// BaseURL is the address of the API, its version included.
	BaseURL string
	// BaseURLEnv names variables, of which the first that is set beats BaseURL.
	// The built-in ones do not apply where BaseURL is given.
	BaseURLEnv []string
	// KeyEnv names variables, of which the first that is set holds the key.
	// With none, no key is sent.
	KeyEnv []string
	// KeyCommand is a shell command that prints the key, and beats KeyEnv. It runs
	// when the key is first needed, and again when that expires or is refused. It
	// may print a JSON object with access_token, and expires_in or expires_on.
	KeyCommand string
	// KeyLifetime is the longest that the command's key is kept. 0 sets no limit.
	KeyLifetime time.Duration
	// Region and Project are those of the [Account] on bedrock and vertex.
	Region, Project string
	// Header is added to each request.
	Header http.Header
	// Quirks are the ways in which a chat server differs. They default to
	// [openai.QuirksFor] the provider's name.
	Quirks *openai.Quirks
	// StallTimeout becomes each model's [model.Info.StallTimeout].
	StallTimeout time.Duration
	// Spec holds for every model, and beats the server and the catalogue.
	Spec Spec
	// Models holds single models by id, and beats Spec.
	Models map[string]Spec
}

// A Spec is what is known of a model. A zero field is unknown.
type Spec struct {
	// ContextWindow and MaxOutput are in tokens.
	ContextWindow int
	MaxOutput     int
	Price         *model.Price
	// Accepts beats what holds for the model's family. MaxOutput above beats its own.
	Accepts model.Accepts
	// CallsAsText turns on [openai.Quirks.CallsAsText] for this model.
	CallsAsText bool
}

// or fills in what s does not know.
func (s Spec) or(t Spec) Spec {
	return Spec{
		ContextWindow: cmp.Or(s.ContextWindow, t.ContextWindow),
		MaxOutput:     cmp.Or(s.MaxOutput, s.Accepts.MaxOutput, t.MaxOutput, t.Accepts.MaxOutput),
		Price:         cmp.Or(s.Price, t.Price),
		Accepts:       family.Merge(s.Accepts, t.Accepts),
		CallsAsText:   s.CallsAsText || t.CallsAsText,
	}
}

// A Registry finds models by name. Its zero value knows the [Builtin] providers
// and reads the environment. It is safe for concurrent use, and must not be
// changed or copied after its first use.
type Registry struct {
	// Providers adds providers by name, or overrides parts of built-in ones.
	Providers map[string]Provider
	// Getenv defaults to [os.Getenv].
	Getenv func(string) string
	// Client makes every request. See [model.Endpoint.Client] for the default.
	Client *http.Client
	// Home is a folder for the updated catalogue, in which key commands run. With
	// none, the built-in catalogue is all, and commands run in the current folder.
	Home string
	// SignIn finds a cloud's credentials. With nil, a cloud needs a key or a key command.
	SignIn SignIn

	listings sync.Map // a remote provider's name to its last listing
	commands sync.Map // a provider's name to the cache of its key command
	tables   atomic.Pointer[catalogue]
}

// Model returns the model named "provider:model", split at the first colon. It
// is not supervised: an agent does that, and other callers use package guard.
//
// Unless the provider's settings give the context window, a server that can
// tell it is asked, for a few seconds at most. A server that does not answer is
// no error here. An error is a [*model.Error], unless ctx ended.
func (r *Registry) Model(ctx context.Context, name string) (model.Model, error) {
	provider, id, _ := strings.Cut(name, ":")
	provider, id = strings.ToLower(strings.TrimSpace(provider)), strings.TrimSpace(id)
	if provider == "" || id == "" {
		return nil, failure(model.Invalid, "%q is not a model's name; write provider:model, such as ollama:qwen3:8b", name)
	}
	s, err := r.site(provider)
	if err != nil {
		return nil, err
	}
	err = s.connect(ctx, id)
	var spec Spec
	if err == nil {
		spec, err = s.describe(ctx, id)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, err
	}
	m := s.open(id, spec)
	if spec.ContextWindow == 0 && s.local && s.server != nil {
		return newLearner(m, s, id), nil
	}
	return m, nil
}

// KeyVariables returns, sorted, every variable that may hold a provider's key,
// whether it is set or not. Keep them out of the environment of tools.
func (r *Registry) KeyVariables() []string {
	names := slices.Clone(otherKeys)
	for _, b := range builtins {
		names = append(names, slices.Concat(b.KeyEnv, b.tokenEnv, b.headerEnv)...)
	}
	for _, p := range r.Providers {
		names = append(names, p.KeyEnv...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// names lists the built-in providers in their order, then the others.
func (r *Registry) names() []string {
	var names []string
	for _, b := range builtins {
		names = append(names, b.name)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Providers)) {
		if name = strings.ToLower(name); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (r *Registry) unknown(name string) *model.Error {
	names := r.names()
	// The likes of qwen3:8b lack their provider, and are no slip for qwen.
	if near, likely := suggest.Of(name, names); likely && strings.TrimRight(name, "0123456789.") != near {
		return failure(model.Invalid, "there is no provider %q; did you mean %s?", name, near)
	}
	return failure(model.Invalid, "there is no provider %q; write provider:model with one of %s", name, strings.Join(names, ", "))
}

// env returns the first of the variables that is set, and its value.
func (r *Registry) env(names ...string) (name, value string) {
	getenv := r.Getenv
	if getenv == nil {
		getenv = os.Getenv
	}
	for _, name := range names {
		// Quotes and line ends come from env files and from Windows' set command.
		if value := strings.Trim(getenv(name), " \t\r\n\"'"); value != "" {
			return name, value
		}
	}
	return "", ""
}

func failure(kind model.ErrorKind, format string, args ...any) *model.Error {
	return &model.Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// lookup finds a name as it is written, or else in another letter case.
func lookup[V any](m map[string]V, name string) (V, bool) {
	v, ok := m[name]
	if !ok {
		for _, k := range slices.Sorted(maps.Keys(m)) {
			if strings.EqualFold(k, name) {
				return m[k], true
			}
		}
	}
	return v, ok
}
