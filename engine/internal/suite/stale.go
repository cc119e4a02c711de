package suite

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff"

	"github.com/agt/agt/engine/internal/recording"
	"github.com/agt/agt/engine/internal/run"
)

// difference is why a recording is stale. The zero value means that it is not.
type difference struct {
	what string
	diff string
}

func differs(format string, args ...any) difference {
	return difference{what: fmt.Sprintf(format, args...)}
}

// compareOffer returns the first thing that the model would now be sent differently, apart from its input.
func (s scrubber) compareOffer(rec *recording.Recording, now *run.Rehearsal) difference {
	offer := now.Offer()
	if rec.Model != offer.Pin.Model {
		return differs("the model is now %s, and was %s", offer.Pin.Model, rec.Model)
	}
	if d := s.compareText("the system prompt", rec.System, run.WithoutEnvironment(offer.System)); d.what != "" {
		return d
	}
	offered := map[string]bool{}
	for _, t := range toolsOf(offer) {
		offered[t.Name] = true
		if d := s.compareTool(rec, t); d.what != "" {
			return d
		}
	}
	for _, t := range rec.Tools {
		if offered[t.Name] {
			continue
		}
		if denied := now.Tools().Find(t.Name); denied != nil {
			return differs("tool %s is now denied: %s", t.Name, denied.Decision.Why())
		}
		return differs("the agent no longer has tool %s", t.Name)
	}
	return difference{}
}

func (s scrubber) compareTool(rec *recording.Recording, now recording.Tool) difference {
	was, ok := rec.Tool(now.Name)
	switch {
	case !ok:
		return differs("the model is now offered tool %s, and was not", now.Name)
	case was.Implementation != now.Implementation:
		return differs("tool %s is now %s, and was %s", now.Name, now.Implementation, was.Implementation)
	case !sameJSON(was.InputSchema, now.InputSchema) && !sameJSON(was.InputSchema, s.json(now.InputSchema)):
		return s.compareText("the schema of tool "+now.Name, indented(was.InputSchema), indented(s.json(now.InputSchema)))
	}
	if d := s.compareText("the description of tool "+now.Name, was.Description, now.Description); d.what != "" {
		return d
	}
	if was.Binding != now.Binding {
		return differs("the binding of tool %s has changed, and so may its results", now.Name)
	}
	return difference{}
}

// compareText also accepts a text as it is, since it may name this machine's folder by chance.
func (s scrubber) compareText(what, recorded, now string) difference {
	if recorded == now {
		return difference{}
	}
	now = s.text(now)
	if withoutLayerNames(recorded) == withoutLayerNames(now) {
		return difference{}
	}
	return difference{what: what + " has changed", diff: firstHunk(udiff.Unified("recorded", "now", recorded+"\n", now+"\n"))}
}

// layerFolder matches where agt tells a model that a prompt file, or a skill's folder, is in a shared layer.
var layerFolder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(<project_file name="|In the project they are in )\.ctx/layers/[^/]+/`)
})

// withoutLayerNames names a shared layer's files as its own repository does, where it is .ctx.
func withoutLayerNames(text string) string {
	return layerFolder().ReplaceAllString(text, "${1}.ctx/")
}

func firstHunk(diff string) string {
	const maxLines = 40
	var kept []string
	hunks := 0
	for line := range strings.Lines(diff) {
		if strings.HasPrefix(line, "@@") {
			hunks++
		}
		if hunks > 1 || len(kept) == maxLines {
			kept = append(kept, "… and more\n")
			break
		}
		kept = append(kept, line)
	}
	return strings.Join(kept, "")
}

func sameJSON(a, b json.RawMessage) bool {
	if bytes.Equal(a, b) {
		return true
	}
	var first, second any
	return json.Unmarshal(a, &first) == nil && json.Unmarshal(b, &second) == nil && reflect.DeepEqual(first, second)
}

func indented(data json.RawMessage) string {
	var out bytes.Buffer
	_ = json.Indent(&out, data, "", "  ") // What is not JSON shows as nothing.
	return out.String()
}

// compareRuns returns the first way in which a replay left its recording.
func compareRuns(rec, replayed *recording.Recording) difference {
	recorded := rec.Calls()
	for i, now := range replayed.Calls() {
		if recorded[i].Status == recording.Completed && (now.Status == "failed" || now.Status == "denied") {
			return differs("call %d, of %s, completed when it was recorded, and now gives: %s", i+1, now.Tool, now.Result)
		}
	}
	if len(replayed.Turns) != len(rec.Turns) || replayed.Status != rec.Status || replayed.Reason != rec.Reason {
		return differs("the run now ends %s; it ended %s", ending(replayed), ending(rec))
	}
	return difference{}
}

func ending(rec *recording.Recording) string {
	if rec.Reason == "" {
		return fmt.Sprintf("as %s in turn %d", rec.Status, len(rec.Turns))
	}
	return fmt.Sprintf("as %s (%s) in turn %d", rec.Status, rec.Reason, len(rec.Turns))
}
