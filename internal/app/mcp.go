package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/perdure-dev/perdure/internal/app/config"
	"github.com/perdure-dev/perdure/internal/base/safepath"
	"github.com/perdure-dev/perdure/internal/base/suggest"
	"github.com/perdure-dev/perdure/tool"
	"github.com/perdure-dev/perdure/tool/mcp"
)

// downWait is how long a turn waits for a server that was down at the last try,
// so that a hung one does not delay every turn.
const downWait = time.Second

// tokensFolder holds a file for each MCP server that the user has logged in to.
const tokensFolder = "mcp-tokens"

type mcpServers struct {
	once sync.Once
	open []MCPServer

	mu sync.Mutex
	// ofProjects is by a set-up's folder and digest.
	ofProjects map[string][]MCPServer
}

// An MCPServer is one of the settings' servers, which may be down.
type MCPServer struct {
	Name string
	*mcp.Client
}

// MCPServers returns the servers that are not disabled, by name. The first call
// starts them in the background, and they run until the App is closed.
func (a *App) MCPServers() []MCPServer {
	a.servers.once.Do(func() {
		for _, name := range slices.Sorted(maps.Keys(a.Config.MCPServers)) {
			if a.Config.MCPServers[name].Disabled {
				continue
			}
			client, err := mcp.Open(a.describeMCP(name))
			if err != nil {
				a.Warn(fmt.Sprintf("going on without the MCP server %s: %v", name, err))
				continue
			}
			a.onClose(client)
			a.servers.open = append(a.servers.open, MCPServer{Name: name, Client: client})
		}
	})
	return a.servers.open
}

// ReadyMCPServers is [App.MCPServers], once each has answered or failed.
func (a *App) ReadyMCPServers(ctx context.Context) []MCPServer { return ready(ctx, a.MCPServers()) }

// ReadyMCPServersIn is [App.ReadyMCPServers] with those of a workspace's trusted project.
func (a *App) ReadyMCPServersIn(ctx context.Context, workspace string) []MCPServer {
	s, _ := a.setUpOf(workspace) // a turn reports what is wrong
	return ready(ctx, a.serversOf(s))
}

func (a *App) serversOf(s setUp) []MCPServer {
	return slices.Concat(a.MCPServers(), a.projectServers(s))
}

func ready(ctx context.Context, servers []MCPServer) []MCPServer {
	var waiting sync.WaitGroup
	for _, server := range servers {
		waiting.Go(func() {
			ctx := ctx
			if state := server.State(); state.Up || state.Err != nil {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, downWait)
				defer cancel()
			}
			_ = server.Ready(ctx) // its state has the outcome
		})
	}
	waiting.Wait()
	return servers
}

// mcpSets returns the servers' tools that the patterns select. A server that is
// down costs a warning, and its tools come when it does.
func (a *App) mcpSets(ctx context.Context, s setUp, patterns []string) []tool.Set {
	var sets []tool.Set
	for _, server := range ready(ctx, a.serversOf(s)) {
		if err := server.State().Err; err != nil && ctx.Err() == nil {
			a.Warn(fmt.Sprintf("going on without the MCP server %s: %v", server.Name, err))
		}
		sets = append(sets, selection{server: server, patterns: patterns})
	}
	return sets
}

// A selection is those of a server's tools that an agent may use.
type selection struct {
	server   MCPServer
	patterns []string
}

func (s selection) List(ctx context.Context) []tool.Tool {
	return slices.DeleteFunc(s.server.List(ctx), func(t tool.Tool) bool { return !wanted(s.patterns, t.Spec().Name) })
}

func (s selection) Lookup(name string) (tool.Tool, bool) {
	if !wanted(s.patterns, name) {
		return nil, false
	}
	return s.server.Lookup(name)
}

func listSets(ctx context.Context, sets []tool.Set) []tool.Tool {
	var tools []tool.Tool
	for _, set := range sets {
		tools = append(tools, set.List(ctx)...)
	}
	return tools
}

// mcpInstructions returns what the trusted servers that an agent can use say of themselves.
func (a *App) mcpInstructions(ctx context.Context, s setUp, patterns []string) string {
	var sections strings.Builder
	for _, server := range a.serversOf(s) {
		instructions := server.State().Instructions
		if instructions != "" && (patterns == nil || len(selection{server: server, patterns: patterns}.List(ctx)) > 0) {
			fmt.Fprintf(&sections, "\n\n# From the MCP server %s\n%s", server.Name, instructions)
		}
	}
	return sections.String()
}

// ConnectMCP connects to one server of the settings, until the App is closed.
func (a *App) ConnectMCP(ctx context.Context, name string) (*mcp.Client, error) {
	if err := a.CheckMCPName(name); err != nil {
		return nil, err
	}
	client, err := mcp.Connect(ctx, a.describeMCP(name))
	if err != nil {
		return nil, err
	}
	a.onClose(client)
	return client, nil
}

// CheckMCPName says why a name is not that of a server that can be used.
func (a *App) CheckMCPName(name string) error {
	settings, found := a.Config.MCPServers[name]
	switch {
	case !found:
		return fmt.Errorf("there is no MCP server %q under mcp_servers in %s; it has %s", name, a.Config.File, suggest.Choices(a.Config.MCPServers))
	case settings.Disabled:
		return fmt.Errorf("the MCP server %q is disabled or left out: see its settings", name)
	}
	return nil
}

// LoginMCP is [mcp.Login] for a server of the settings.
func (a *App) LoginMCP(ctx context.Context, name string, open func(address string) error) error {
	server := a.describeMCP(name)
	if server.URL != "" && server.OAuth == nil {
		return fmt.Errorf("the MCP server %q has an Authorization among its headers: remove that to log in instead", name)
	}
	if err := a.makeHome(); err != nil {
		return err
	}
	return mcp.Login(ctx, server, open)
}

// LogoutMCP forgets a server's tokens, and reports whether there were any. The
// server need not be in the settings any more.
func (a *App) LogoutMCP(name string) (bool, error) {
	err := os.Remove(a.tokenFile(name, a.Config.MCPServers[name]))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// tokenFile keeps one project's server from the tokens of another's that has its name.
func (a *App) tokenFile(name string, s config.MCPServer) string {
	return a.Path(tokensFolder, safepath.Name(name+s.Project)+".json")
}

func (a *App) describeMCP(name string) mcp.Server {
	return a.describeServer(name, a.Config.MCPServers[name])
}

func (a *App) describeServer(name string, s config.MCPServer) mcp.Server {
	server := mcp.Server{
		Name: name, Command: s.Command, Args: s.Args, Dir: s.Cwd, Env: s.Env, HideEnv: a.Config.SecretVariables(),
		URL: s.URL, Headers: s.Headers, Trusted: s.Trusted, Timeout: s.Timeout,
	}
	for header := range s.Headers {
		if strings.EqualFold(header, "Authorization") {
			return server
		}
	}
	server.OAuth = &mcp.OAuth{
		TokenFile: a.tokenFile(name, s), ClientID: s.OAuth.ClientID, ClientSecret: s.OAuth.ClientSecret, ClientMetadataURL: s.OAuth.ClientMetadataURL,
		ClientCredentials: s.OAuth.ClientCredentials, Scopes: s.OAuth.Scopes, CallbackPort: s.OAuth.CallbackPort,
	}
	return server
}
