// Package config reads Perdure's settings. A flag beats the environment, which
// beats config.yaml, which beats the default. The key tables start in keys.go.
package config

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/perdure-dev/perdure/internal/app/approval"
	"github.com/perdure-dev/perdure/model"
	"github.com/perdure-dev/perdure/model/guard"
	"github.com/perdure-dev/perdure/model/providers"
)

// Config is the settings in force. A limit of 0 is off, unless its comment
// says otherwise.
type Config struct {
	Home string
	// File is the path of the settings file, whether or not it exists.
	File string
	// Warnings are whole printable lines, each naming its source.
	Warnings []string

	// Model is "provider:model", "none", or empty where the user has chosen none.
	// A bare "moa" or "moa:" has become the default preset's full name.
	Model     string
	Providers map[string]providers.Provider
	Agent     Agent
	// Retention is how long a finished session is kept after its last use.
	Retention   time.Duration
	Checkpoints Checkpoints
	// OnStop is a shell command.
	OnStop    string
	Notify    []Receiver
	Approvals Approvals
	Web       Web
	// Skills are extra folders, as absolute paths.
	Skills     []string
	MCPServers map[string]MCPServer
	MoA        MoA
	Agents     map[string]NamedAgent
	Server     Server
	Cluster    Cluster
	Channels   []Channel
	// LeftOutChannels are warnings about chat apps, which only a process that serves them gives.
	LeftOutChannels []string

	getenv     func(string) string
	entries    []Entry
	secretVars []string
}

// Agent is the section of that name.
type Agent struct {
	Instructions    string
	Temperature     *float64
	MaxOutputTokens int
	ReasoningEffort model.Effort
	Stream          bool

	MaxSteps   int
	MaxTokens  int
	MaxCost    float64
	MaxTime    time.Duration
	MaxRepeats int
	// ToolTimeout is never 0.
	ToolTimeout time.Duration

	MaxRetries     int
	FallbackModels []string
	// StreamStaleTimeout is nil when it is not set, as its default depends on the model.
	StreamStaleTimeout *time.Duration
	StreamMaxLifetime  time.Duration
	StreamStaleGiveup  int
	BreakerCooldown    time.Duration
	KeepTrying         time.Duration

	Sandbox, Memory, Delegate, ClearResults bool
	// AddDirs widen the workspace. They are absolute paths.
	AddDirs []string
	// Schedule offers the tools that set schedules.
	Schedule bool
	// AskUser is nil when it is not set, as its default depends on the front end.
	AskUser *bool
	Wait    bool
}

// Options returns the settings that tune each model call.
func (a Agent) Options() model.Options {
	return model.Options{MaxTokens: a.MaxOutputTokens, Temperature: a.Temperature, Effort: a.ReasoningEffort, NoStream: !a.Stream}
}

// Approvals holds the rules as written; parsing them is the caller's job.
type Approvals struct {
	Mode approval.Mode
	// Look is nil when it is not set, as its default depends on the front end.
	Look             *bool
	Allow, Ask, Deny []Rule
	// Timeout, if not 0, is how long a call waits for approval before it is denied.
	Timeout time.Duration
}

// A Rule is an approval rule, and where it was written.
type Rule struct {
	Text   string
	Source Source
}

// Web is the section of that name.
type Web struct {
	Fetch, AllowPrivate bool
	Search              Search
}

// An MCPServer has either a Command or a URL, unless it is disabled. Variables
// are expanded.
type MCPServer struct {
	Command string
	Args    []string
	Env     map[string]string
	Cwd     string
	URL     string
	Headers map[string]string
	OAuth   OAuth
	Trusted bool
	// Timeout is 0 when it is not set.
	Timeout time.Duration
	// Disabled is also set for a server that lacks a variable or has a bad entry, with a warning.
	Disabled bool
	// Project is the folder whose set-up names the server, or empty for one of the user's own.
	Project string
}

// MoA is the section of that name.
type MoA struct {
	SaveTraces bool
	// DefaultPreset is a key of Presets, unless there are none.
	DefaultPreset string
	Presets       map[string]Preset
}

// A Preset is a mixture of agents.
type Preset struct {
	// Err, if not nil, is why the preset cannot be used. No other field is set then.
	Err error `json:"-"`
	// References leaves out the slots that are not enabled.
	References            []Slot
	Aggregator            Slot
	ReferenceTemperature  *float64
	AggregatorTemperature *float64
	// ReferenceTimeout is 0 when it is not set.
	ReferenceTimeout   time.Duration
	ReferenceMaxTokens int
	// MaxTokens caps the aggregator's reply.
	MaxTokens int
	// Every is 0 to ask for advice once a turn, or N to ask at every Nth step.
	Every int
	// Quorum is 0 to wait for all. Layers and Samples are at least 1.
	Quorum, Layers, Samples int
	// Enabled is false where the aggregator is to act alone.
	Enabled bool
}

// A Slot is a model's place in a preset. Its other fields, where they are not
// zero, beat those of the preset.
type Slot struct {
	// Model is "provider:model".
	Model       string
	Effort      model.Effort
	MaxTokens   int
	Temperature *float64
}

// A NamedAgent is an agent that a turn or a handoff can name.
type NamedAgent struct {
	Model        string
	Instructions string
	// SystemPrompt, if not empty, is the whole system prompt.
	SystemPrompt string
	// Tools is nil for every tool, and empty for none.
	Tools []string
	// Handoffs names the agents that this one may pass a conversation to, and
	// Description tells others when to pass it to this one.
	Handoffs    []string
	Description string
}

// Server is the section of that name. No limit in it is 0.
type Server struct {
	Listen                             string
	MaxRunning, MaxQueue, MaxListeners int
	// PublicURL, if set, is where people reach the page. It has no slash at its end.
	PublicURL string
	// MaxBody is in bytes.
	MaxBody int64
	// MaxCrashes parks a turn that has been cut short so many times in a row.
	MaxCrashes int
	// DrainTimeout is how long running turns get to end at a shutdown. It may be 0.
	DrainTimeout time.Duration
	// Isolate gives each new session a folder of its own.
	Isolate bool
	// Hosts are the names, beside localhost and addresses, under which the page may be used.
	Hosts []string
	// CORSOrigins are those whose pages may call the API, in lower case, or "*" for all.
	CORSOrigins []string
	// Workspaces are the folders that a request may choose, by name.
	Workspaces map[string]string
}

// Cluster is the section of that name.
type Cluster struct {
	Postgres, Temporal, Namespace, TaskQueue string
	TLS                                      bool
}

// A Source is where a value came from. Its zero value is the default.
type Source struct {
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Variable string `json:"variable,omitempty"`
	Flag     string `json:"flag,omitempty"`
}

// String gives "default", "PATH:LINE", "$VARIABLE" or "--flag".
func (s Source) String() string {
	switch {
	case s.Flag != "":
		return s.Flag
	case s.Variable != "":
		return "$" + s.Variable
	case s.File != "":
		return fmt.Sprintf("%s:%d", s.File, s.Line)
	}
	return "default"
}

// An Entry is a value in force, as one printable line with its secrets masked.
// The value of a key that is not set is empty.
type Entry struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Source Source `json:"source"`
}

// Entries returns every value in force, in the order of the key tables.
func (c *Config) Entries() []Entry { return slices.Clone(c.entries) }

// Source returns where the value of a dotted key came from.
func (c *Config) Source(key string) Source {
	if i := slices.IndexFunc(c.entries, func(e Entry) bool { return e.Key == key }); i >= 0 {
		return c.entries[i].Source
	}
	return Source{}
}

// An Error is a bad setting.
type Error struct {
	Source Source
	Key    string
	// Message names the cause and the fix.
	Message string
}

func (e *Error) Error() string {
	if e.Source.Flag == "--"+e.Key {
		return e.Source.String() + ": " + e.Message // the flag already names the key
	}
	return e.Source.String() + ": " + strings.TrimPrefix(e.Key+": ", ": ") + e.Message
}

// Policy returns the limits of supervision.
func (c *Config) Policy() guard.Policy {
	a := c.Agent
	p := guard.Policy{
		MaxLifetime: off(a.StreamMaxLifetime), MaxRetries: off(a.MaxRetries),
		GiveUp: off(a.StreamStaleGiveup), Cooldown: off(a.BreakerCooldown),
	}
	if a.StreamStaleTimeout != nil {
		p.StallTimeout = off(*a.StreamStaleTimeout)
	}
	return p
}

// off turns the 0 of a setting into the library's negative, as its 0 is the default.
func off[N int | time.Duration](n N) N {
	if n <= 0 {
		return -1
	}
	return n
}

// Registry returns a new registry of the built-in and the configured providers.
func (c *Config) Registry() *providers.Registry {
	return &providers.Registry{Providers: c.Providers, Getenv: c.getenv, Home: c.Home}
}

// SecretVariables returns the variables to keep from tools: the providers' keys,
// those in the providers' headers, and Perdure's own credentials.
func (c *Config) SecretVariables() []string {
	names := slices.Concat(c.Registry().KeyVariables(), c.secretVars, []string{"PERDURE_API_TOKEN", "PERDURE_POSTGRES", "TEMPORAL_API_KEY"},
		[]string{"OTEL_EXPORTER_OTLP_HEADERS", "OTEL_EXPORTER_OTLP_TRACES_HEADERS"})
	if name := c.Web.Search.Variable(); name != "" {
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
