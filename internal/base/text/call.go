package text

import "encoding/json"

// Call is a tool call in one line: its name and the argument that says most.
func Call(name string, args json.RawMessage, width int) string {
	var byName map[string]any
	subject := string(args)
	if json.Unmarshal(args, &byName) == nil {
		for _, key := range []string{"command", "pattern", "path", "url", "task", "query", "question", "signal", "name"} {
			if value, ok := byName[key].(string); ok && value != "" {
				subject = value
				break
			}
		}
	}
	if subject == "{}" {
		subject = ""
	}
	return Line(name+" "+subject, width)
}
