package run

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/agt/agt/engine/internal/digest"
	"github.com/agt/agt/resources"
)

// keysOf returns the JSON keys of a struct, with those of the structs inside it in place of their own.
func keysOf(typ reflect.Type, open ...string) (keys []string) {
	for field := range typ.Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		inner := field.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		if field.Anonymous || slices.Contains(open, key) {
			keys = append(keys, keysOf(inner)...)
		} else if key != "-" && field.IsExported() {
			keys = append(keys, key)
		}
	}
	return keys
}

// A new key must be put in the pin, or here among those that may change while a run waits.
func TestEveryKeyIsPinnedOrKnownToBeFree(t *testing.T) {
	for _, resource := range []struct {
		keys   []string
		pinned digest.Fields
		free   string
	}{{
		keysOf(reflect.TypeFor[resources.Agent](), "permissions", "prompt"),
		agentFields(&resources.Agent{}),
		"name description override execution mode",
	}, {
		keysOf(reflect.TypeFor[resources.Model]()),
		modelFields(&resources.Model{Gateway: &resources.Gateway{}}),
		"max_output_tokens context_window timeout_seconds fallback price http_headers env_http_headers api_key_command",
	}, {
		keysOf(reflect.TypeFor[resources.Server]()),
		serverFields(&resources.Server{}),
		"name category description override disabled startup_timeout_seconds timeout_seconds watch",
	}} {
		for _, key := range resource.keys {
			_, pinned := resource.pinned[key]
			free := slices.Contains(strings.Fields(resource.free), key)
			if pinned == free {
				t.Errorf("the key %q is pinned: %v, and free: %v", key, pinned, free)
			}
		}
	}
}

func TestStoredVersionsStayTheSame(t *testing.T) {
	agent := &resources.Agent{Model: "default", Tools: []string{"search"}, Prompt: resources.Prompt{System: "Go."}}
	model := &resources.Model{Provider: "openai", Model: "one", Temperature: new(0.0), Gateway: &resources.Gateway{}}
	server := &resources.Server{Transport: resources.TransportStdio, Command: "calc"}
	for got, listed := range map[string]string{
		agentVersion(agent):   `{"model":"default","tools":["search"],"system":"Go."}`,
		modelVersion(model):   `{"provider":"openai","model":"one","temperature":0}`,
		serverVersion(server): `{"transport":"stdio","command":"calc"}`,
	} {
		if got != digest.Of(2, json.RawMessage(listed)) {
			t.Errorf("the version no longer covers just %s", listed)
		}
	}
}
