//go:build bench && linux

package bench

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agt/agt/engine/enginetest"
)

// BenchmarkLongRun is a run of 500 calls, in processor time. With short results, it is
// raced against a run of 50, and the target is 11 for 500/50. With results of 20 KB, it
// is raced against the first release, and the target is 0.33 for agt/release.
func BenchmarkLongRun(b *testing.B) {
	b.Run("short", func(b *testing.B) {
		race(b, contestant{"500", longRun(b, "agt", 500, 20)}, contestant{"50", longRun(b, "agt", 50, 20)})
	})
	b.Run("20KB", func(b *testing.B) {
		race(b, contestant{"agt", longRun(b, "agt", 500, 20_000)}, contestant{"release", longRun(b, release, 500, 20_000)})
	})
}

// longRun returns a run in which an MCP server reads a file of the given size, again and again.
func longRun(b *testing.B, program string, calls, size int) func() time.Duration {
	w := newWorkspace(b)
	const line = "\tsay(\"a line\", 123)\n"
	w.write("result.txt", strings.Repeat(line, size/len(line)))
	command := mcpAgent(w, program, serve(b, countingModel(calls, size)), calls)
	return func() time.Duration { return w.totalProcessorTime(allSent, command...) }
}

// allSent is the answer only if the last request was long enough to hold every result.
const allSent = "Every result was sent."

// countingModel takes its turns by counting requests. A scripted model would decode gigabytes of them.
func countingModel(calls, size int) http.HandlerFunc {
	call := recorded(enginetest.Call("mcp_s_peek", `{"path":"result.txt"}`))
	answer := recorded(enginetest.Say(allSent))
	var requests atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) {
		length, _ := io.Copy(io.Discard, r.Body)
		made := int(requests.Add(1)-1) % (calls + 1)
		switch {
		case length < int64(made*size):
			http.Error(w, "some results are missing", http.StatusBadRequest)
		case made < calls:
			replay(w, call, strings.NewReplacer("call_1_1", fmt.Sprint("call_", made)))
		default:
			replay(w, answer, strings.NewReplacer())
		}
	}
}

// recorded returns a turn as the Responses API streams it.
func recorded(turn enginetest.Turn) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	request := httptest.NewRequest(http.MethodPost, "/responses", strings.NewReader(`{"stream":true,"input":"Go."}`))
	enginetest.Script(turn).ServeHTTP(answer, request)
	return answer
}
