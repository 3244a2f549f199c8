package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/perdure-dev/perdure/model"
	"github.com/perdure-dev/perdure/model/guard"
	"github.com/perdure-dev/perdure/model/providers"
)

type env map[string]string

func (e env) get(name string) string { return e[name] }

// input makes a home whose config.yaml is settings.
func input(t testing.TB, settings string, e env) Input {
	t.Helper()
	in := Input{Home: t.TempDir(), Getenv: e.get}
	write(t, in, "config.yaml", settings)
	return in
}

func write(t testing.TB, in Input, name, content string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(in.Home, name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// clean loads settings that must cause neither an error nor a warning.
func clean(t *testing.T, in Input) *Config {
	t.Helper()
	c, err := Load(in)
	if err != nil {
		t.Fatal(err)
	}
	if c.Warnings != nil {
		t.Fatalf("warnings: %q", c.Warnings)
	}
	return c
}

func same(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestDefaultsNeedNoFile(t *testing.T) {
	c := clean(t, Input{Home: filepath.Join(t.TempDir(), "none"), Getenv: env{}.get})
	same(t, c.Policy(), guard.Policy{MaxLifetime: 1800 * time.Second, MaxRetries: 3, GiveUp: 5, Cooldown: time.Minute})
	same(t, []any{c.Model, c.Agent.MaxSteps, c.Agent.Options(), c.Agent.Memory, c.Agent.Delegate, c.Web},
		[]any{"", 500, model.Options{}, true, true, Web{Fetch: true}})
	for _, e := range c.Entries() {
		same(t, e.Source.String(), "default")
	}
}

func TestFlagBeatsEnvironmentBeatsFile(t *testing.T) {
	e := env{}
	in := input(t, "\nmodel: ollama:file\n", e)
	check := func(model, source string) {
		t.Helper()
		c := clean(t, in)
		same(t, []string{c.Model, c.Source("model").String()}, []string{model, source})
	}
	check("ollama:file", filepath.Join(in.Home, "config.yaml")+":2")
	e["PERDURE_MODEL"] = "\"Ollama:Env:8b\"\r"
	check("ollama:Env:8b", "$PERDURE_MODEL")
	in.Flags = map[string]Flag{"model": {"--model", "ollama:flag"}}
	check("ollama:flag", "--model")
}

func TestZeroDisables(t *testing.T) {
	c := clean(t, input(t, "agent: {stream_stale_timeout: 0, stream_max_lifetime: 0, max_retries: 0, stream_stale_giveup: 0, breaker_cooldown: 0}", nil))
	same(t, c.Policy(), guard.Policy{StallTimeout: -1, MaxLifetime: -1, MaxRetries: -1, GiveUp: -1, Cooldown: -1})
}

func TestLifetime(t *testing.T) {
	for _, c := range []struct {
		file, env string
		want      time.Duration
		warns     bool
	}{
		{"0.5", "", 500 * time.Millisecond, false},
		{"1h30m", "", 90 * time.Minute, false},
		{`"45"`, "", 45 * time.Second, false},
		{"1", "", time.Second, false},
		{"1e30", "", 100 * 365 * 24 * time.Hour, false},
		{"-5", "", -1, false},
		{"-1m", "", -1, false},
		{"null", "", 1800 * time.Second, false},
		{"true", "", 1800 * time.Second, true},
		{"False", "", 1800 * time.Second, true},
		{"off", "", 1800 * time.Second, true},
		{"777", "1", time.Second, false},
		{"777", "-5", -1, false},
		{"777", "true", 777 * time.Second, true},
	} {
		got, err := Load(input(t, "agent:\n  stream_max_lifetime: "+c.file, env{"PERDURE_STREAM_MAX_LIFETIME": c.env}))
		if err != nil {
			t.Fatal(err)
		}
		if warns := strings.Contains(fmt.Sprint(got.Warnings), "stream_max_lifetime"); got.Policy().MaxLifetime != c.want || warns != c.warns {
			t.Errorf("%+v: got %v and %q", c, got.Policy().MaxLifetime, got.Warnings)
		}
	}
}

func TestSpellingsReadAlike(t *testing.T) {
	for _, settings := range []string{
		"agent:\n  max_steps: 7000\n  stream: false\n",
		"\uFEFFAgent:\r\n\r\n  Max-Steps: '7000'\r\n  STREAM: No\r\n",
		"{\n\t\"agent\": {\"maxSteps\": 7000.0, \"stream\": false}\n}",
		"agent:\n  max_steps: 7,000\n  stream: off\n",
		"agent:\n  max_steps: 7_000 # many\n  stream: 0\n  temperature:\n",
	} {
		a := clean(t, input(t, settings, nil)).Agent
		same(t, []any{a.MaxSteps, a.Options()}, []any{7000, model.Options{NoStream: true}})
	}
}

func TestBadSettingsNameTheirPlaceAndFix(t *testing.T) {
	const preset = "moa:\n  presets:\n    p:\n      aggregator: xai:a\n"
	for settings, want := range map[string]string{
		"agent:\n  max_steps: [1\n":                    ":2: not valid YAML",
		"agent:\n  max_steps: many":                    `:2: agent.max_steps: "many" is not valid; write a whole number, 1 or more`,
		"agent:\n  max_steps: 0":                       ":2: agent.max_steps:",
		"agent:\n  max_steps: 1.5":                     ":2: agent.max_steps:",
		"agent:\n  max_tokens: 128.000":                ":2: agent.max_tokens:",
		"agent:\n  max_steps: 1\n  maxSteps: 2":        ":3: agent.max_steps: this is also set on line 2",
		"agent:\n  max_steps:7":                        ":1: agent: expected keys here",
		"agent:\n  temperature: 0,4":                   ":2: agent.temperature:",
		"agent:\n  max_time: -1":                       ":2: agent.max_time:",
		"agent:\n  stream_max_lifetime: nan":           ":2: agent.stream_max_lifetime:",
		"agent:\n  stream: \"\\e[2J\"":                 `:2: agent.stream: "␛[2J"`,
		"agent:\n  fallback_models:\n  - xai:a\n  - b": ":4: agent.fallback_models: a model is written provider:model",
		"- a":               ":1: expected keys here",
		"model: antropic:x": "did you mean anthropic?",
		"model: moa:x":      "define one under moa.presets",
		"approvals:\n  deny:\n  - a\n  - shell: rm":                        ":4: approvals.deny: expected one value",
		"providers:\n  lab: {baseurl: x}":                                  ":2: providers.lab.base_url:",
		"providers:\n  lab: {bse_url: x}":                                  "did you mean base_url?",
		"providers:\n  moa: {base_url: 'http://h'}":                        "choose another name",
		"providers:\n  xai: {}\n  XAI: {}":                                 ":3: providers.XAI: this name is also used on line 2",
		"providers:\n  xai: {api: grpc}":                                   "write openai-chat,",
		"providers:\n  xai: {price: {input: 1}}":                           "write both prices",
		"providers:\n  xai: {quirks: odd}":                                 "the name of a built-in provider",
		"providers:\n  xai: {headers: {A: \"b\\nc\"}}":                     ":2: providers.xai.headers.A: this is no valid header",
		"providers:\n  xai:\n    api_key: hunter2":                         ":3: providers.xai.api_key: a key does not belong in this file",
		"providers:\n  xai:\n    api_key_env: k-hunter2":                   "and not the key",
		"mcp_servers:\n  a: {args: [x]}":                                   ":2: mcp_servers.a: a server needs either",
		"mcp_servers:\n  a:\n    url: ftp://u:hunter2@h":                   ":3: mcp_servers.a.url: this is no address",
		"server: {listen: 'h:99999'}":                                      "write HOST:PORT",
		preset:                                                             ":3: moa.presets.p: this preset has no advisers",
		preset + "      reference_models: [xai:b, MoA:p]":                  ":5: moa.presets.p.reference_models: a preset cannot hold another",
		preset + "      reference_models: xai:b\n      quorum: 2":          ":6: moa.presets.p.quorum: 2 is more than the 1",
		preset + "      reference_models: xai:b\n      fanout: every_n:0":  ":6: moa.presets.p.fanout:",
		preset + "      reference_models: xai:b\n      fanout: every_n:-2": ":6: moa.presets.p.fanout:",
		"moa: {presets: {p: {aggregator: {provider: moa, model: p}}}}":     "a preset cannot hold another",
	} {
		if strings.HasPrefix(settings, "moa:") {
			settings += "\nmodel: moa:p"
		}
		c, err := Load(input(t, settings, nil))
		got := fmt.Sprint(err)
		if strings.HasPrefix(settings, "mcp_servers:") && err == nil && c.MCPServers["a"].Disabled {
			got = fmt.Sprint(c.Warnings)
		}
		if !strings.Contains(got, want) || !strings.Contains(got, "config.yaml:") || strings.Contains(got, "hunter2") {
			t.Errorf("%q:\ngot  %s\nwant %s", settings, got, want)
		}
	}
}

func TestBadFlagsAndVariablesAreNamed(t *testing.T) {
	in := input(t, "", env{"PERDURE_STREAM_STALE_GIVEUP": "soon"})
	in.Flags = map[string]Flag{"agent.max_steps": {"--max-steps", "-1"}, "agent.nothing": {"--nothing", "1"}, "model": {"--model", "nowhere:m"}}
	_, err := Load(in)
	for _, want := range []string{
		"$PERDURE_STREAM_STALE_GIVEUP: agent.stream_stale_giveup:", "--max-steps: agent.max_steps:", "--nothing:", "--model: there is no provider",
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%v lacks %q", err, want)
		}
	}
}

func TestAnUnknownProviderListsEachKnownOneOnce(t *testing.T) {
	in := input(t, "providers: {groq: {headers: {X-Title: shop}}, lab: {base_url: 'http://127.0.0.1:1/v1'}}", nil)
	in.Flags = map[string]Flag{"model": {"--model", "nowhere:m"}}
	_, err := Load(in)
	_, list, _ := strings.Cut(fmt.Sprint(err), "use one of ")
	got := slices.Sorted(strings.SplitSeq(list, ", "))
	want := slices.AppendSeq([]string{"lab", "local", "moa"}, maps.Keys(providers.Builtin()))
	slices.Sort(want)
	same(t, got, want)
}

func TestUnknownKeysWarn(t *testing.T) {
	for settings, want := range map[string]string{
		"agent:\n  max_stpes: 1":    ":2: agent.max_stpes: unknown key, ignored; did you mean max_steps?",
		"max_steps: 1":              "write it as max_steps, indented under agent",
		"agent.max_steps: 1":        "write it as max_steps, indented under agent",
		"agent:\n  model: xai:a":    "for model, write it at the top level",
		"agents: {a: {prompt: hi}}": "did you mean system_prompt?",
		"server: {port: 80}":        "listen, ",
		"webbrowser: 1":             "the nearest known one is",
	} {
		c, err := Load(input(t, settings, nil))
		if err != nil || len(c.Warnings) != 1 || !strings.Contains(c.Warnings[0], want) {
			t.Errorf("%q: got %+v, %v; want %q", settings, c, err, want)
		}
	}
}

func TestProviders(t *testing.T) {
	c := clean(t, input(t, `
model: {provider: Lab, default: "qwen3:8b"}
providers:
  Lab:
    api: Anthropic
    base_url: http://lab.test/v1
    api_key_env: ${LAB_KEY}
    context_window: 32768
    stream_stale_timeout: 0
    headers: {x-team: "${TEAM}", x-token: "${GATE_TOKEN}"}
    price: {input: $1, output: 2}
    models:
      Qwen3.5:8b: {context_window: 8192, max_output: 100}
  ollama: {base_url: "http://file.test/v1", models: [a]}
`, env{"TEAM": "blue", "GATE_TOKEN": "t", "OLLAMA_HOST": "env.test"}))
	same(t, c.Model, "lab:qwen3:8b")
	same(t, c.Registry().Providers, map[string]providers.Provider{
		"lab": {
			API: providers.Anthropic, BaseURL: "http://lab.test/v1", KeyEnv: []string{"LAB_KEY"}, StallTimeout: -1,
			Header: http.Header{"X-Team": {"blue"}, "X-Token": {"t"}},
			Spec:   providers.Spec{ContextWindow: 32768, Price: &model.Price{Input: 1, Output: 2}},
			Models: map[string]providers.Spec{"Qwen3.5:8b": {ContextWindow: 8192, MaxOutput: 100}},
		},
		"ollama": {BaseURL: "env.test", Models: map[string]providers.Spec{"a": {}}},
	})
	for name, want := range map[string]bool{"LAB_KEY": true, "GATE_TOKEN": true, "OPENAI_API_KEY": true, "TEAM": false} {
		if slices.Contains(c.SecretVariables(), name) != want {
			t.Errorf("%s is secret: want %v", name, want)
		}
	}
}

func TestOtherSections(t *testing.T) {
	user := t.TempDir()
	in := input(t, `agent: {on_stop: notify, fallback_models: "xai:a, groq:b"}
approvals:
  allow:
    - read_file
    - shell(git status, too)
  deny: web_fetch
skills: [~/skills, near]
agents:
  mute: {model: "xai:a", instructions: Hush., tools: []}
  all: {}
server: {listen: 9000, max_body: 2 MiB}
`, env{"HOME": user, "TEMPORAL_ADDRESS": "b:1", "PERDURE_TEMPORAL": "a:1", "TEMPORAL_TLS": "1"})
	c := clean(t, in)
	at := func(line int) Source { return Source{File: c.File, Line: line} }
	same(t, c.Approvals, Approvals{Mode: "ask", Allow: []Rule{{"read_file", at(4)}, {"shell(git status, too)", at(5)}}, Deny: []Rule{{"web_fetch", at(6)}}})
	same(t, []any{c.OnStop, c.Agent.FallbackModels}, []any{"notify", []string{"xai:a", "groq:b"}})
	same(t, c.Skills, []string{filepath.Join(user, "skills"), filepath.Join(in.Home, "near")})
	same(t, c.Agents, map[string]NamedAgent{"mute": {Model: "xai:a", Instructions: "Hush.", Tools: []string{}}, "all": {}})
	same(t, []any{c.Server.Listen, c.Server.MaxBody}, []any{"127.0.0.1:9000", int64(2 << 20)})
	same(t, c.Cluster, Cluster{Temporal: "a:1", Namespace: "default", TaskQueue: "perdure", TLS: true})
}

func TestEntriesHoldNoSecret(t *testing.T) {
	const settings = `
providers:
  lab: {base_url: "https://u:hunter2@h/v1?api-key=hunter2", headers: {A: hunter2, B: "Bearer ${K}", C: "${NO:-hunter2}"}}
mcp_servers:
  a: {command: x, args: [--token, hunter2, --api-key=hunter2, "${K}", "postgres://u:hunter2@h"], env: {A: hunter2}}
  b: {url: "https://hunter2@h/mcp"}
`
	for _, dsn := range []string{
		"postgres://u:hunter2@h/db", "postgres://u:a@b/hunter2@h/db", "postgres://h/db?password=hunter2&sslmode=disable",
		"host=h password=hunter2", `host=h PASSWORD = 'a \' hunter2' user=u`, "host=h password=a&hunter2",
	} {
		c := clean(t, input(t, settings, env{"K": "hunter2", "PERDURE_POSTGRES": dsn}))
		shown := fmt.Sprint(c.Entries())
		if strings.Contains(shown, "hunter2") || !strings.Contains(shown, "Bearer ${K}") || c.Cluster.Postgres != dsn {
			t.Errorf("with %s: %s", dsn, shown)
		}
	}
}

func TestHome(t *testing.T) {
	user := t.TempDir()
	for set, want := range map[string]string{"": ".perdure", "~/state": "state", filepath.Join(user, "x"): "x"} {
		got, err := Home(env{"HOME": user, "PERDURE_HOME": set}.get)
		same(t, []any{got, err}, []any{filepath.Join(user, want), nil})
	}
	if _, err := Home(env{}.get); !strings.Contains(fmt.Sprint(err), "set PERDURE_HOME") {
		t.Errorf("with no home: %v", err)
	}
}

func TestManualHasEveryKeyAndItsExampleLoads(t *testing.T) {
	data, err := os.ReadFile("../../../docs/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	manual := string(data)
	_, example, _ := strings.Cut(manual, "```yaml")
	example, _, _ = strings.Cut(example, "```")
	for _, e := range clean(t, input(t, example, nil)).Entries() {
		if name := e.Key[strings.LastIndex(e.Key, ".")+1:]; !strings.Contains(manual, name+"`") {
			t.Errorf("docs/settings.md lacks %s", e.Key)
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	in := input(b, "model: lab:m\nproviders:\n  lab: {base_url: 'http://lab.test/v1', api_key_env: LAB_KEY, context_window: 9000}\n", nil)
	for b.Loop() {
		if _, err := Load(in); err != nil {
			b.Fatal(err)
		}
	}
}

// Whatever shape stands under whichever key, it loads or is refused by its place.
func TestAnyShapeUnderAnyKey(t *testing.T) {
	names := strings.Fields(`providers moa presets model agent approvals allow skills mcp_servers agents tools server xai p
		quirks like price input models headers env args aggregator reference_models fanout mode n provider enabled`)
	var shape func(t *rapid.T, depth int) any
	shape = func(t *rapid.T, depth int) any {
		inner := rapid.Custom(func(t *rapid.T) any { return shape(t, depth+1) })
		switch kind := rapid.IntRange(0, 5).Draw(t, "kind"); {
		case kind == 0 || depth > 4:
			return rapid.SampledFrom([]any{nil, "", "xai:a", "moa", -1, 2, true, "${"}).Draw(t, "scalar")
		case kind == 1:
			return rapid.SliceOfN(inner, 0, 2).Draw(t, "list")
		}
		return rapid.MapOfN(rapid.SampledFrom(names), inner, 0, 4).Draw(t, "map")
	}
	in := input(t, "", nil)
	rapid.Check(t, func(rt *rapid.T) {
		data, _ := json.Marshal(shape(rt, 0))
		write(t, in, "config.yaml", string(data))
		if _, err := Load(in); err != nil && !strings.Contains(err.Error(), "config.yaml:1: ") {
			rt.Fatalf("%s: %v", data, err)
		}
	})
}
