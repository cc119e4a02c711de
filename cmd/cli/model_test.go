package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/engine/model"
)

// scriptModels holds each running script's current model, by its work folder.
var scriptModels sync.Map

// serveModel is `model TURN…`: it serves a scripted model on loopback, at
// $MODEL_URL; $CLOSED_URL is a server that has stopped. Used again, it changes
// the script and keeps the address. A turn is
//
//	call TOOL ARGUMENTS   with " & call …" for more calls in the same turn
//	say TEXT
//	echo                  answer with the last results
//	hang | unavailable | fail MESSAGE | cut TEXT
func serveModel(ts *testscript.TestScript, _ bool, args []string) {
	turns := make([]enginetest.Turn, len(args))
	for i, arg := range args {
		turns[i] = parseTurn(ts, arg)
	}
	work := ts.Getenv("WORK")
	stored, serving := scriptModels.LoadOrStore(work, new(atomic.Pointer[enginetest.Model]))
	current := stored.(*atomic.Pointer[enginetest.Model])
	current.Store(enginetest.Script(turns...))
	if !serving {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { current.Load().ServeHTTP(w, r) }))
		ts.Defer(func() { server.CloseClientConnections(); server.Close(); scriptModels.Delete(work) })
		ts.Setenv("MODEL_URL", server.URL+"/v1")
		closed := httptest.NewServer(nil)
		closed.Close()
		ts.Setenv("CLOSED_URL", closed.URL)
	}
}

func parseTurn(ts *testscript.TestScript, text string) enginetest.Turn {
	if first, more, ok := strings.Cut(text, " & "); ok {
		return enginetest.Calls(parseTurn(ts, first), parseTurn(ts, more))
	}
	switch verb, rest, _ := strings.Cut(text, " "); verb {
	case "call":
		name, arguments, _ := strings.Cut(rest, " ")
		return enginetest.Call(name, arguments)
	case "say":
		return enginetest.Say(rest)
	case "echo":
		return enginetest.Echo()
	case "hang":
		return enginetest.Say("late").After(time.Hour)
	case "unavailable":
		return enginetest.Fail(model.ErrUnavailable)
	case "fail":
		return enginetest.Fail(fmt.Errorf("%s", rest))
	case "cut":
		return enginetest.Say(rest).Stopped(model.StopLength)
	}
	ts.Fatalf("unknown turn %q", text)
	return enginetest.Turn{}
}

// printRequests is `requests`: it writes to stdout the tools that each request offered the model.
func printRequests(ts *testscript.TestScript, _ bool, _ []string) {
	stored, _ := scriptModels.Load(ts.Getenv("WORK"))
	out := ts.Stdout()
	for i, req := range stored.(*atomic.Pointer[enginetest.Model]).Load().Requests() {
		fmt.Fprintf(out, "request %d\n", i+1)
		for _, t := range req.Tools {
			fmt.Fprintf(out, "tool %s %s\n", t.Name, t.InputSchema)
		}
	}
}
