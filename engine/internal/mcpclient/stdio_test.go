package mcpclient

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
	"github.com/agt/agt/testdata/mcptest"
)

func TestEveryRevision(t *testing.T) {
	for _, revision := range []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"} {
		remote := hosted(t, mcptest.Handler(mcptest.Config{Protocol: revision}))
		for _, server := range []*resources.Server{local(t, "-protocol", revision), remote} {
			t.Run(revision+"/"+server.Transport, func(t *testing.T) {
				s := connect(t, server, Options{})
				equal(t, s.Protocol, revision)
				equal(t, names(s), "append echo peek")
				equal(t, len(s.Warnings), 0)
				echoes(t, s)
			})
		}
	}
}

func TestAwkwardServersWork(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		args     []string
		warnings int
	}{
		"banner":             {[]string{"-banner", "Welcome!\r\n\n{\"level\":\"info\"}\n[1, 2]\n[info] ready\n"}, 1},
		"banner without end": {[]string{"-banner", "Starting..."}, 1},
		"byte-order mark":    {[]string{"-banner", "\uFEFF"}, 0},
		"much stderr":        {[]string{"-noise", "256"}, 0},
		"pages":              {[]string{"-page", "1"}, 0},
		"dies of discover":   {[]string{"-discover", "exit"}, 0},
		"ignores discover":   {[]string{"-discover", "ignore"}, 0},
		"slow":               {[]string{"-delay", "3100ms"}, 0},
		"slow and new":       {[]string{"-delay", "3100ms", "-protocol", "2026-07-28"}, 0},
	} {
		server := local(t, c.args...)
		var all sync.WaitGroup // not t.Parallel, which would run only a few of these idle cases at once
		t.Cleanup(all.Wait)
		all.Go(func() {
			s, err := Connect(context.Background(), server, Options{})
			if err != nil {
				t.Errorf("%s: %v", name, err)
				return
			}
			defer s.Close()
			result, err := s.Tool("echo").Run(context.Background(), tool.Call{Arguments: []byte(`{"text":"hi"}`)})
			if result.Text != "hi" || names(s) != "append echo peek" || len(s.Warnings) != c.warnings {
				t.Errorf("%s: got %q, %v, tools %s, warnings %q", name, result.Text, err, names(s), s.Warnings)
			}
		})
	}
}

func TestFailuresNameTheStep(t *testing.T) {
	opts := Options{Environ: []string{"TRACKER=hunter2-hunter2"}}
	for name, c := range map[string]struct {
		edit func(*resources.Server)
		want []string
	}{
		"no program": {func(s *resources.Server) { s.Command = "nonesuch" },
			[]string{`"start"`, `"nonesuch" was not found on the PATH`}},
		"shell line": {func(s *resources.Server) { s.Command = "npx -y x" }, []string{`"start"`, `the rest in "args"`}},
		"no folder":  {func(s *resources.Server) { s.Cwd += "/gone" }, []string{`"start"`, "gone is not an existing folder"}},
		"unset":      {func(s *resources.Server) { s.Env["A"] = "${NOT_SET}" }, []string{`"start"`, "env.A", "NOT_SET"}},
		"disabled":   {func(s *resources.Server) { s.Disabled = true }, []string{"is disabled"}},
		"exits": {func(s *resources.Server) {
			s.Env["API_KEY"], s.Env["PASSWORD"] = "${TRACKER}", "swordfish"
			s.Args = []string{"-noise", "256", "-say", "\x1b[31mbad key $API_KEY, $PASSWORD\x1b[0m\a", "-exit", "3"}
		}, []string{`"start"`, "exit status 3", "| bad key ****, ****\n", "!hunter2", "!swordfish"}},
		"prints usage": {func(s *resources.Server) { s.Args = []string{"-banner", "usage: serve\n", "-exit", "0"} },
			[]string{"exit status 0", "stdout:\n  | usage: serve"}},
		"never answers": {func(s *resources.Server) {
			s.Args, s.StartupTimeoutSeconds = []string{"-delay", "1h", "-stubborn"}, 0.2
		},
			[]string{`"handshake"`, "no answer within 200ms", "startup_timeout_seconds"}},
		"endless list": {func(s *resources.Server) { s.Args = []string{"-endless"} }, []string{`"list"`, "does not end"}},
	} {
		t.Run(name, func(t *testing.T) {
			server := local(t)
			c.edit(server)
			contains(t, refusal(t, server, opts), c.want...)
		})
	}
}

func TestEnvironment(t *testing.T) {
	server := local(t, "-faults", "--", "${cwd}", "${workspace}/x", "${env:REGION}", "${NONE:-fallback}", "${NESTED}", "$REGION")
	root, err := filepath.EvalSymlinks(server.Cwd)
	check(t, err)
	server.Cwd, server.Env["ROOT"], server.Env["DB_TOKEN"] = "${project}", "${project}", "${SOURCE}"
	var told []string
	s := connect(t, server, Options{Root: root, Secret: func(v string) { told = append(told, v) }, Environ: []string{
		"LANG=C", "OPENAI_API_KEY=model-key", "REGION=eu-west-1", "SOURCE=abcdefgh", "NESTED=${OPENAI_API_KEY}",
	}})
	result, err := call(t, s, "env", "{}")
	check(t, err)
	contains(t, result.Text, "cwd="+root+"\n", "-- "+root+" "+root+"/x eu-west-1 fallback ${OPENAI_API_KEY} $REGION\n",
		"\nLANG=C\n", "\nROOT="+root+"\n", "\nDB_TOKEN=abcdefgh\n", "!model-key", "!SOURCE=")
	equal(t, strings.Join(told, " "), "abcdefgh")
}

func TestOutcomes(t *testing.T) {
	s := connect(t, local(t, "-faults"), Options{})
	fails(t, s, "fail", false, "no such ticket")
	fails(t, s, "reject", false, "-32602", "not today")
	fails(t, s, "big", true, "16 MiB")
	echoes(t, s)
	equal(t, s.Ended(), false)
	fails(t, s, "crash", true, "exit status 7", "| out of memory")
	fails(t, s, "echo", false, "exit status 7", "not carried out")
	<-s.link.done
	equal(t, s.Ended(), true)
}

func TestTimeoutIsUncertain(t *testing.T) {
	t.Parallel()
	remote := hosted(t, mcptest.Handler(mcptest.Config{Faults: true, Protocol: "2025-11-25"}))
	for _, server := range []*resources.Server{local(t, "-faults"), remote} {
		s := connect(t, server, Options{})
		server.TimeoutSeconds = 0.3
		fails(t, s, "hang", true, "no answer within 300ms")
		server.TimeoutSeconds = 0
		echoes(t, s)
	}
}

func TestCancelledBeforeSendingIsCertain(t *testing.T) {
	server := local(t)
	s := connect(t, server, Options{})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for range 20 {
		_, err := s.Tool("append").Run(ctx, tool.Call{Arguments: []byte(`{"path":"log","text":"x"}`)})
		if !errors.Is(err, context.Canceled) || errors.Is(err, tool.ErrUncertain) {
			t.Fatal(err)
		}
	}
	s.Close()
	if _, err := os.Stat(filepath.Join(server.Cwd, "log")); err == nil {
		t.Error("a cancelled call was sent")
	}
}

func TestCloseAbandonsCallsAndEndsAStubbornServer(t *testing.T) {
	t.Parallel()
	server := local(t, "-faults", "-stubborn")
	s := connect(t, server, Options{})
	go func() {
		for t.Context().Err() == nil {
			if _, err := os.Stat(filepath.Join(server.Cwd, "log")); err == nil {
				break
			}
			time.Sleep(5 * time.Millisecond)
		}
		s.Close()
	}()
	if _, err := call(t, s, "hang", `{"path":"log"}`); !errors.Is(err, tool.ErrUncertain) {
		t.Error(err)
	}
	s.Close()
	equal(t, s.link.child.exited(), true)
}

func TestConcurrentCallsGetTheirOwnAnswers(t *testing.T) {
	s := connect(t, local(t), Options{})
	var all sync.WaitGroup
	for i := range 16 {
		all.Go(func() {
			text := strings.Repeat("x", i*20_000+1)
			arguments, _ := json.Marshal(map[string]string{"text": text})
			if result, err := call(t, s, "echo", string(arguments)); err != nil || result.Text != text {
				t.Errorf("call %d: %d bytes, %v", i, len(result.Text), err)
			}
		})
	}
	all.Wait()
}
