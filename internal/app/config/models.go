package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/perdure-dev/perdure/internal/base/suggest"
	"github.com/perdure-dev/perdure/internal/base/yamlfile"
	"github.com/perdure-dev/perdure/model/providers"
)

// reserved are the providers that the program makes itself.
var reserved = []string{"moa", "local"}

// aliases are other programs' names for built-in providers, after [yamlfile.Fold].
var aliases = map[string]string{
	"google": "gemini", "openaiapi": "openai", "azureopenai": "azure", "togetherai": "together",
	"llama.cpp": "llamacpp", "llamacpp": "llamacpp", "lmstudio": "lmstudio", "xai": "xai",
	"z.ai": "zai", "moonshotai": "moonshot", "dashscope": "qwen", "alibaba": "qwen", "fireworksai": "fireworks", "vertexai": "vertex",
}

// modelName reads "provider:model" or {provider, model}, where hermes-agent
// writes "default" for "model".
func (l *loader) modelName(n *yamlfile.Node) (provider, id string, err error) {
	provider, id, _ = strings.Cut(n.Text, ":")
	if p, m := n.Get("provider"), cmp.Or(n.Get("model"), n.Get("default")); p != nil && m != nil {
		provider, id = p.Text, m.Text
	} else if m != nil {
		provider, id, _ = strings.Cut(m.Text, ":")
	}
	provider, id = strings.ToLower(strings.TrimSpace(provider)), strings.TrimSpace(id)
	if own, ok := strings.CutPrefix(provider, "custom:"); ok {
		provider = own
	}
	if _, own := l.Providers[provider]; !own {
		provider = cmp.Or(aliases[yamlfile.Fold(provider)], provider)
	}
	if provider == "" || id == "" && !slices.Contains(reserved, provider) {
		err = errors.New("a model is written provider:model, such as ollama:qwen3:8b, with no space after the colon")
	}
	return provider, id, err
}

func (l *loader) checkProvider(name string) error {
	builtin := providers.Builtin()
	maps.DeleteFunc(builtin, func(name string, _ providers.Provider) bool {
		_, overridden := l.Providers[name]
		return overridden
	})
	known := slices.Concat(slices.Sorted(maps.Keys(l.Providers)), slices.Sorted(maps.Keys(builtin)), reserved)
	switch near, likely := suggest.Of(name, known); {
	case near == name:
		return nil
	case likely && strings.TrimRight(name, "0123456789.") != near: // qwen3:8b is no slip for qwen
		return fmt.Errorf("there is no provider %q; did you mean %s?", name, near)
	}
	return fmt.Errorf("there is no provider %q; add it under providers, or use one of %s", name, strings.Join(known, ", "))
}

func (l *loader) model(into *string) reader {
	return reader{set: func(v value) (string, error) {
		if strings.EqualFold(strings.TrimSpace(v.node.Text), "none") && v.key == "model" {
			*into = "none"
			return *into, nil
		}
		provider, id, err := l.modelName(v.node)
		if err == nil {
			err = l.checkProvider(provider)
		}
		if err == nil && provider == "moa" {
			id, err = l.presetName(cmp.Or(id, l.MoA.DefaultPreset))
		}
		*into = provider + ":" + id
		return *into, err
	}}
}

// modelOrTeam also reads "team:FILE", which can run a turn but is no part of another model.
func (l *loader) modelOrTeam(into *string) reader {
	return reader{set: func(v value) (string, error) {
		prefix, file, _ := strings.Cut(v.node.Text, ":")
		if !strings.EqualFold(strings.TrimSpace(prefix), "team") {
			return l.model(into).set(v)
		}
		if file = strings.TrimSpace(file); file == "" {
			return "", errors.New("team: needs a file, as in team:triage.yaml")
		}
		*into = "team:" + file
		return *into, nil
	}}
}

func (l *loader) models(into *[]string) reader { return commas(list(into, l.model)) }
