package server_test

import (
	"strings"
	"testing"

	"github.com/perdure-dev/perdure"
	"github.com/perdure-dev/perdure/internal/session/tenant"
	"github.com/perdure-dev/perdure/model/modeltest"
)

func TestAMistakeIsNamedInTheCallersTerms(t *testing.T) {
	r := serve(t, "", echo)
	key := r.turn("s", "hello").get("key")
	const turns = "POST /v1/sessions/s/turns"
	const schema = "the answer's schema is not a JSON Schema: "
	for _, c := range []struct {
		status int
		route  string
		body   any
		want   string
	}{
		{409, "POST /v1/sessions/s/cancel", nil, "there is nothing to cancel"},
		{409, "DELETE /v1/sessions/s/queue/" + key, nil, "there is nothing to withdraw"},
		{404, "GET /v1/sessions/s/turns/other", nil, `session "s" has no turn`},
		{400, turns, object{"input": "x", "schema": "{}"}, schema + "it has a JSON string where an object"},
		{400, turns, object{"input": "x", "schema": object{"required": true}}, schema + `a JSON bool does not belong under "required"`},
		{400, turns, object{"input": "x", "schema": object{"properties": object{"a": "string"}}}, schema + `a JSON string does not belong under "properties"`},
		{400, turns, object{"input": "x", "images": []object{{"media_type": "image/png", "data": "data:image/png;base64,AAAA"}}}, `an image's "data" is not base64`},
	} {
		if got := r.expect(c.status, c.route, c.body).get("error.message"); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s with %v says %q, want it to begin %q", c.route, c.body, got, c.want)
		}
	}
}

func TestAMissingAgentTellsATenantNothingOfTheSettings(t *testing.T) {
	r := serve(t, helpAgent, echo)
	acme, acmes := r.addTenant("acme", func(t *tenant.Tenant) {
		t.Agents = []string{"added-later", "help"}
		t.Shell = true
	})
	refused := r.expect(403, "POST /v1/sessions/s/turns", object{"input": "hello"}, acmes...).get("error.message")

	// A turn that was stored while the agent was still there.
	stored := perdure.Agent{Name: "added-later", Model: modeltest.New(), Store: r.app.Store, Workspace: t.TempDir()}
	key, err := stored.Submit(t.Context(), acme.Prefix()+"old", "hello")
	must(t, err)
	r.expect(202, "POST /v1/sessions/old/turns", object{"input": "hello", "agent": "help"}, acmes...)
	failed := r.expect(200, "GET /v1/sessions/old/turns/"+key+"?wait=true", nil, acmes...).get("error.message")

	for _, message := range []string{refused, failed} {
		if strings.Contains(message, r.home) || strings.Contains(message, "coder") || !strings.Contains(message, "restart the server") {
			t.Errorf("the tenant is told %q", message)
		}
	}
	operators := r.expect(400, "POST /v1/sessions/s/turns", object{"input": "hello", "agent": "added-later"}).get("error.message")
	same(t, "the operator is told why: "+operators, strings.HasSuffix(operators, "as of the server's start"), true)
}
