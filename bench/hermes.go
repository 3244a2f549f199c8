package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/perdure-dev/perdure/bench/internal/job"
	"github.com/perdure-dev/perdure/bench/internal/loopback"
)

// hermesSettings name the model as a custom endpoint, and turn off all that would
// call another host, or call the model outside the turn's steps.
const hermesSettings = `model: {provider: custom, default: instant, base_url: %q, api_key: none, context_length: 1000000}
auxiliary: {title_generation: {enabled: false}}
memory: {nudge_interval: 0}
skills: {creation_nudge_interval: 0}
model_catalog: {enabled: false}
computer_use: {cua_telemetry: false}
security: {tirith_enabled: false, allow_lazy_installs: false}
`

// checkOffline returns an error unless loopback is the only way out of this process.
func checkOffline(interfaces []net.Interface) error {
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("hermes-agent runs only with no network but loopback, and %s is up: "+
				"start the benchmark through bench/offline, or leave hermes out with -systems", i.Name)
		}
	}
	return nil
}

func mustBeOffline() error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	return checkOffline(interfaces)
}

// startHermes runs a job with `hermes chat`, in the home beside the job's store.
// It goes on with that home's last session, if there is one.
func (r *rig) startHermes(ctx context.Context, s loopback.Script, j job.Job) (*trial, error) {
	if err := mustBeOffline(); err != nil {
		return nil, err
	}
	s.Call = cmp.Or(s.Call, hermesLookup(j))
	t, err := r.newTrial(hermes.label, s)
	if err != nil {
		return nil, err
	}
	home := filepath.Dir(j.Store)
	if err := os.WriteFile(filepath.Join(home, "config.yaml"), fmt.Appendf(nil, hermesSettings, t.URL()), 0o600); err != nil {
		return nil, err
	}
	t.env = []string{"HERMES_HOME=" + home}
	if j.Timeout > 0 {
		for _, name := range []string{"HERMES_API_TIMEOUT", "HERMES_STREAM_READ_TIMEOUT", "HERMES_STREAM_STALE_TIMEOUT"} {
			t.env = append(t.env, fmt.Sprint(name, "=", j.Timeout))
		}
	}
	t.dir = r.workspace
	t.printsText = true
	argv := []string{filepath.Join(r.work, "hermes", "bin", "hermes"), "chat", "--quiet", "--yolo", "--query", prompt}
	if _, err := os.Stat(filepath.Join(home, "state.db")); !errors.Is(err, os.ErrNotExist) {
		argv = append(argv, "--continue")
	}
	return t, r.launch(ctx, t, argv...)
}

// hermesLookup does in hermes-agent's shell what [job.Tool] does for the faults.
// The call that blocks ends with the process that started it.
func hermesLookup(j job.Job) loopback.Call {
	command := "echo " + loopback.Number
	if j.Effects != "" {
		command += " >>'" + strings.ReplaceAll(j.Effects, "'", `'\''`) + "'"
	}
	if j.Block != 0 {
		command += fmt.Sprintf("; while [ %s = %d ] && [ -d /proc/$PPID ]; do sleep 1; done", loopback.Number, j.Block)
	}
	return loopback.Call{Tool: "terminal", Argument: "command", Value: command}
}
