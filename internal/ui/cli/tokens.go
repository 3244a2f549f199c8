package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"

	"github.com/spf13/cobra"

	"github.com/perdure-dev/perdure/internal/app"
	"github.com/perdure-dev/perdure/internal/base/suggest"
	"github.com/perdure-dev/perdure/internal/session/tenant"
)

func (p *program) tokensCommand() *cobra.Command {
	return group("tokens", "Give tenants their own part of the server",
		p.tokensAddCommand(), p.tokensSetCommand(), p.tokensListCommand(), p.tokensRevokeCommand(), p.tokensEraseCommand())
}

// tenantFailure is [failure] for the errors of tenants.
func tenantFailure(err error) error {
	if errors.Is(err, tenant.ErrNotFound) {
		return fmt.Errorf("%w; `perdure tokens list` shows the tenants", err)
	}
	return failure(err)
}

// tenantFlags are a tenant's rights and limits. Only those that are given change it.
type tenantFlags struct {
	cmd   *cobra.Command
	given tenant.Tenant
}

func (f *tenantFlags) register(cmd *cobra.Command) {
	f.cmd = cmd
	flags := cmd.Flags()
	flags.StringArrayVar(&f.given.Agents, "agent", nil, "an `agent` of the settings that it may use; repeat it, with the default first")
	flags.StringArrayVar(&f.given.Approves, "may-approve", nil, "a `tool` whose calls it may approve, or a pattern; repeat it, or give \"\" for none")
	flags.BoolVar(&f.given.Shell, "allow-shell", false, "let it use agents that have a shell, with which it can read every tenant's data")
	flags.Float64Var(&f.given.DailyCost, "daily-cost", 0, "the `dollars` that it may spend in a day; 0 is no cap")
	flags.IntVar(&f.given.DailyTokens, "daily-tokens", 0, "the `number` of model tokens that it may use in a day; 0 is no cap")
	flags.IntVar(&f.given.MaxQueue, "max-queue", 0, "the `number` of its turns that may wait to run; 0 is only the server's limit")
}

func (f *tenantFlags) check(a *app.App) error {
	given := f.given
	for _, agent := range given.Agents {
		if _, found := a.Config.Agents[agent]; !found {
			return fmt.Errorf("--agent: there is no agent %q under agents in %s; it has %s", agent, a.Config.File, suggest.Choices(a.Config.Agents))
		}
	}
	for _, pattern := range given.Approves {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("--may-approve: %q is not valid; write a tool's name, with * for any letters", pattern)
		}
	}
	switch {
	case given.DailyCost < 0 || math.IsNaN(given.DailyCost) || math.IsInf(given.DailyCost, 0):
		return errors.New("--daily-cost is not valid: give dollars, such as 2.50, or 0 for no cap")
	case given.DailyTokens < 0:
		return errors.New("--daily-tokens cannot be negative: give 0 for no cap")
	case given.MaxQueue < 0:
		return errors.New("--max-queue cannot be negative: give 0 for no limit")
	}
	return nil
}

func (f *tenantFlags) applyTo(t *tenant.Tenant) {
	changed := f.cmd.Flags().Changed
	if changed("agent") {
		t.Agents = f.given.Agents
	}
	if changed("may-approve") {
		t.Approves = slices.DeleteFunc(slices.Clone(f.given.Approves), func(pattern string) bool { return pattern == "" })
	}
	if changed("allow-shell") {
		t.Shell = f.given.Shell
	}
	if changed("daily-cost") {
		t.DailyCost = f.given.DailyCost
	}
	if changed("daily-tokens") {
		t.DailyTokens = f.given.DailyTokens
	}
	if changed("max-queue") {
		t.MaxQueue = f.given.MaxQueue
	}
}

// warnOfRefusals tells the operator now what the tenant would otherwise be the first to learn.
func (p *program) warnOfRefusals(a *app.App, t *tenant.Tenant) {
	for _, agent := range t.AgentNames() {
		if err := a.CheckTenantAgent(t, agent); err != nil {
			p.warn("its turns will be refused: " + err.Error())
		}
	}
}

func (p *program) tokensAddCommand() *cobra.Command {
	var f tenantFlags
	cmd := &cobra.Command{
		Use: "add NAME", Short: "Make a token for a tenant, and print it", Args: takes("NAME"),
		Long: "Make a token for a tenant, and print it. Only its hash is stored, so it cannot be shown again.\n" +
			"A tenant that exists gets one more. The flags belong to the tenant, and hold for all its tokens.",
		Example: "  perdure tokens add acme --agent support --daily-cost 5 --max-queue 20",
		RunE: p.withStore(func(ctx context.Context, a *app.App, args []string) error {
			if err := errors.Join(tenant.CheckName(args[0]), f.check(a)); err != nil {
				return err
			}
			var token string
			t, err := tenant.Put(ctx, a.Store, args[0], func(t *tenant.Tenant) error {
				f.applyTo(t)
				token = t.NewToken()
				return nil
			})
			if err != nil {
				return failure(err)
			}
			p.warnOfRefusals(a, t)
			if len(t.Tokens) > 1 {
				p.warn(fmt.Sprintf("%s now has %d tokens, which reach the same sessions with the same rights", t.Name, len(t.Tokens)))
			}
			_, err = fmt.Fprintln(p.stdout, token)
			return failure(err)
		}),
	}
	f.register(cmd)
	return cmd
}

func (p *program) tokensSetCommand() *cobra.Command {
	var f tenantFlags
	cmd := &cobra.Command{
		Use: "set NAME", Short: "Change a tenant's rights and limits", Args: takes("NAME"),
		Example: "  perdure tokens set acme --daily-cost 20 --allow-shell=false",
		RunE: p.withStore(func(ctx context.Context, a *app.App, args []string) error {
			if err := f.check(a); err != nil {
				return err
			}
			t, err := tenant.Update(ctx, a.Store, args[0], func(t *tenant.Tenant) error {
				f.applyTo(t)
				return nil
			})
			if err != nil {
				return tenantFailure(err)
			}
			p.warnOfRefusals(a, t)
			return nil
		}),
	}
	f.register(cmd)
	return cmd
}

func (p *program) tokensRevokeCommand() *cobra.Command {
	var id string
	cmd := &cobra.Command{
		Use: "revoke NAME", Short: "Revoke a tenant's tokens, at once on every server", Args: takes("NAME"),
		Long: "Revoke a tenant's tokens, at once on every server. Its sessions stay, and its turns and schedules\n" +
			"go on. `perdure tokens add` gives it a new token, and `perdure tokens erase` removes it all.",
	}
	cmd.RunE = p.withStore(func(ctx context.Context, a *app.App, args []string) error {
		if cmd.Flags().Changed("id") && id == "" {
			return errors.New("--id is empty: give one from `perdure tokens list`, or leave it out to revoke all")
		}
		var unknownID error
		_, err := tenant.Update(ctx, a.Store, args[0], func(t *tenant.Tenant) error {
			unknownID = t.Revoke(id)
			return unknownID
		})
		if unknownID != nil {
			return fmt.Errorf("%w; `perdure tokens list` shows those that it has", unknownID)
		}
		return tenantFailure(err)
	})
	cmd.Flags().StringVar(&id, "id", "", "revoke only the token with this `id`")
	return cmd
}

func (p *program) tokensEraseCommand() *cobra.Command {
	return &cobra.Command{
		Use: "erase NAME", Short: "Erase a tenant with all that it owns", Args: takes("NAME"),
		Long: "Revoke a tenant's tokens, stop its turns, delete its sessions, schedules, folders and memory, and\n" +
			"purge the store. It cannot be undone. Backups and exports are not touched.",
		RunE: p.withStore(func(ctx context.Context, a *app.App, args []string) error {
			return tenantFailure(a.EraseTenant(ctx, args[0]))
		}),
	}
}
