package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/testdata/mcptest"
)

// TestMain puts this binary on PATH as agt, and as a test MCP server.
func TestMain(m *testing.M) {
	engine.RunChild()
	testscript.Main(m, map[string]func(){
		"agt":     func() { Main(engine.Options{}) },
		"mcptest": mcptest.Main,
	})
}

// TestScripts runs testdata/script. Each script starts in an empty project
// folder, $WORK, with its global layer in $WORK/.home/.config/ctx.
func TestScripts(t *testing.T) {
	testscript.Run(t, scriptParams(filepath.Join("..", "..", "testdata", "script")))
}

func scriptParams(dir string) testscript.Params {
	return testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, isolated(filepath.Join(env.WorkDir, ".home"))...)
			repository, err := filepath.Abs(filepath.Join("..", ".."))
			env.Setenv("REPO", repository)
			env.Setenv("NEWLINE", "\n")
			// A script that reads a PDF sets XDG_CACHE_HOME to this, or it would compile PDFium each time.
			userCache, _ := os.UserCacheDir()
			env.Setenv("USER_CACHE", userCache)
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"await":    await,
			"block":    docBlock,
			"capture":  capture,
			"exits":    exits,
			"expand":   expand,
			"hub":      serveHub,
			"model":    serveModel,
			"model_at": serveOtherModel,
			"replace":  replace,
			"requests": printRequests,
			"session":  docSession,
			"terminal": runOnTerminal,
		},
	}
}

// isolated returns the variables that keep a process from the user's own settings.
func isolated(home string) []string {
	return []string{
		"HOME=" + home, "CTX_CONFIG_DIR=" + filepath.Join(home, ".config", "ctx"), "CTX_CONFIG=",
		"OPENAI_API_KEY=", "ANTHROPIC_API_KEY=",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=agt", "GIT_AUTHOR_EMAIL=agt@example.com",
		"GIT_COMMITTER_NAME=agt", "GIT_COMMITTER_EMAIL=agt@example.com",
		"GORACE=atexit_sleep_ms=0",
	}
}

// exits is `exits STATUS PROGRAM ARG…`: exec, with an exact exit status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// await is `await PATTERN PROGRAM ARG…`: exec, again and again until stdout matches.
func await(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if ts.Exec(args[1], args[2:]...) == nil && pattern.MatchString(ts.ReadFile("stdout")) {
			return
		}
	}
	ts.Fatalf("stdout never matched %#q", args[0])
}

// capture is `capture VARIABLE FILE PATTERN`: it sets the variable to the pattern's first group.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile("(?m)" + args[2]).FindStringSubmatch(ts.ReadFile(args[1]))
	if match == nil {
		ts.Fatalf("no match for %#q in %s", args[2], args[1])
	}
	ts.Setenv(args[0], match[1])
}

// expand is `expand FILE…`: it replaces each $VARIABLE in the files, but leaves ${VARIABLE} to agt.
func expand(ts *testscript.TestScript, _ bool, args []string) {
	for _, file := range args {
		text := regexp.MustCompile(`\$[A-Z_]+`).ReplaceAllStringFunc(ts.ReadFile(file), func(name string) string {
			return ts.Getenv(strings.TrimPrefix(name, "$"))
		})
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(text), 0o644))
	}
}

// replace is `replace FILE OLD NEW`, for text that the file must have.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s does not contain %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(text, args[1], args[2], 1)), 0o644))
}
