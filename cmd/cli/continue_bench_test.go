package cli

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
)

// BenchmarkThe200thMessage compares the 200th message of a conversation with a first one, each in a new process:
// the delay until the model has the whole request, and the processor time of the process. In the conversation
// "talk" each message has a 600-byte answer; in "work" the model also reads a 2 KiB file before it answers.
func BenchmarkThe200thMessage(b *testing.B) {
	// `just bench` has built the real program, which starts faster than this test binary.
	if peers := os.Getenv("AGT_PEERS"); peers != "" {
		b.Setenv("PATH", filepath.Join(peers, "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	}
	answer := enginetest.Say(strings.Repeat("The parser reads \"one line\" at a time.\n", 15))
	b.Run("talk", func(b *testing.B) { benchmarkLongChat(b, answer) })
	b.Run("work", func(b *testing.B) { benchmarkLongChat(b, enginetest.Call("workspace.read", `{"path":"a.go"}`), answer) })
}

func benchmarkLongChat(b *testing.B, exchange ...enginetest.Turn) {
	const messages = 200
	script := enginetest.Script(slices.Repeat(exchange, messages)...)
	s := newSandbox(b, script, map[string]string{
		".ctx/agents/coder.toml": "[agent]\nname = 'coder'\ntools = ['workspace.read']\n[prompt]\nsystem = 'Help.'\n",
		"a.go":                   strings.Repeat("\tfmt.Println(\"a line of code\")\n", 66),
	})
	var last engine.Run
	s.json(&last, "agent", "run", "coder", "What does the parser do?")
	for n := 2; n < messages; n++ {
		s.json(&last, "agent", "continue", last.ID, fmt.Sprintf("And what about case %d?", n))
	}

	// From here the model notes when a request has arrived, and answers at once.
	var arrived atomic.Int64
	brief := enginetest.Script(enginetest.Say("ok"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		arrived.Store(time.Now().UnixNano())
		r.Body = io.NopCloser(bytes.NewBufferString(`{"stream":true,"input":"x"}`))
		brief.ServeHTTP(w, r)
	}))
	defer server.Close()
	s.write(".ctx/config.toml", fmt.Sprintf("[models.default]\nprovider = 'openai'\nmodel = 'scripted'\nbase_url = '%s/v1'\n", server.URL))

	type samples struct{ delay, cpu []time.Duration }
	send := func(to *samples, args ...string) {
		cmd := s.command(args...)
		began := time.Now()
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, out)
		}
		to.delay = append(to.delay, time.Unix(0, arrived.Load()).Sub(began))
		to.cpu = append(to.cpu, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	}
	var first, late samples
	for b.Loop() {
		send(&first, "agent", "run", "coder", "Hello.")
		send(&late, "agent", "continue", last.ID, "Hello.")
	}
	median := func(times []time.Duration) float64 {
		return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(first.delay), "first-ms")
	b.ReportMetric(median(late.delay), "200th-ms")
	b.ReportMetric(median(late.delay)/median(first.delay), "delay-ratio")
	b.ReportMetric(median(first.cpu), "first-cpu-ms")
	b.ReportMetric(median(late.cpu)/median(first.cpu), "cpu-ratio")
}
