package sandbox

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/agt/agt/engine/internal/proc"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// parentVariable makes the test binary start a sandbox in that project and wait, as an agt that can be killed.
const parentVariable = "AGT_TEST_SANDBOX_PARENT"

func TestMain(m *testing.M) {
	if root := os.Getenv(parentVariable); root != "" {
		box := Box{Host: &Host{Environ: os.Environ()}, Project: layering.Project{Root: root}, Rules: &resources.Sandbox{}}
		spec := proc.Spec{Path: "/bin/sh", Args: []string{"-c", os.Args[1]}, Dir: root, Env: os.Environ(), Stdout: os.Stdout}
		if p, err := box.Start(spec); err == nil {
			_ = p.Wait()
		}
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// fixture is a git repository inside a home folder, as most projects are.
type fixture struct {
	*testing.T
	Box
	home, root string
}

func newFixture(t *testing.T, rules resources.Sandbox) *fixture {
	t.Helper()
	if _, err := exec.LookPath("bwrap"); err != nil {
		t.Skip("bubblewrap is not installed")
	}
	t.Parallel()
	f := &fixture{T: t, home: realPath(t.TempDir())}
	f.root = filepath.Join(f.home, "project")
	f.Box = Box{
		Host:    &Host{Environ: []string{"HOME=" + f.home, "PATH=" + os.Getenv("PATH"), "API_KEY=key-of-the-user", "CI=yes"}},
		Project: layering.Project{Root: f.root, GlobalDir: filepath.Join(f.home, ".config", "ctx")},
		Rules:   &rules,
		Owner:   resources.ID{Kind: resources.KindAgent, Name: "a"},
		File:    ".ctx/agents/a.toml",
	}
	for _, name := range []string{"mcps", "config/ctx.toml", "scripts/server.py"} {
		f.Protected = append(f.Protected, filepath.Join(f.root, name))
	}
	f.write("../diary", "PRIVATE")
	f.write("../.config/ctx/tokens/t", "PRIVATE")
	f.write(".gitignore", ".env\nbuild/\nsecrets/\n/deep/*.pem\n")
	f.write(".ctx/agents/a.toml", "original")
	f.write("scripts/server.py", "original")
	f.write("main.txt", "original\n")
	f.outside("git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm start")
	return f
}

func writable() resources.Sandbox { return resources.Sandbox{Write: []string{"."}} }

func (f *fixture) write(name, text string) {
	f.Helper()
	path := filepath.Join(f.root, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		f.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		f.Fatal(err)
	}
}

// outside runs a script as the user.
func (f *fixture) outside(script string) string {
	f.Helper()
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir = f.root
	cmd.Env = f.Host.Environ
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (f *fixture) start(script string, output io.Writer) (*Process, error) {
	env := proc.BaseEnv(f.Host.Environ)
	return f.Start(proc.Spec{Path: Shell(), Args: []string{"-c", script}, Dir: f.root, Env: env, Stdout: output, Stderr: output})
}

// run runs a script in the sandbox, and returns the notes, the output and how it ended.
func (f *fixture) run(script string) (string, error) {
	f.Helper()
	var output bytes.Buffer
	p, err := f.start(script, &output)
	if err != nil {
		f.Fatal(err)
	}
	err = p.Wait()
	return p.Report().String() + output.String(), err
}

func (f *fixture) works(script string, wants ...string) {
	f.Helper()
	out, err := f.run(script)
	if err != nil {
		f.Errorf("%s: %v\n%s", script, err, out)
	}
	for _, want := range wants {
		if !strings.Contains(out, want) {
			f.Errorf("%s: want %q in:\n%s", script, want, out)
		}
	}
}

func (f *fixture) fails(scripts ...string) {
	f.Helper()
	for _, script := range scripts {
		if out, err := f.run(script); err == nil || strings.Contains(out, "PRIVATE") {
			f.Errorf("%s: got through (%v):\n%s", script, err, out)
		}
	}
}

func (f *fixture) needs(programs ...string) {
	f.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			f.Skip(program + " is not installed")
		}
	}
}

func TestACheckoutIsConfinedInPlaceOfTheProject(t *testing.T) {
	for _, place := range []string{"in the home folder", "elsewhere"} {
		t.Run(place, func(t *testing.T) {
			f := newFixture(t, writable())
			if place == "elsewhere" {
				f.Host.Environ[0] = "HOME=" + t.TempDir()
			}
			f.outside("git worktree add -q .ctx/data/worktrees/mine && git worktree add -q .ctx/data/worktrees/other")
			f.Checkout = filepath.Join(f.root, ".ctx/data/worktrees/mine")
			f.root = f.Checkout

			f.works("echo changed > main.txt && git diff", "+changed")
			f.fails("cat ../other/main.txt", "touch ../new", "cat ../../../../main.txt", "echo x > .git", "git add main.txt")
			if got := f.outside("cat ../../../../main.txt"); got != "original\n" {
				t.Errorf("the project's own file holds %q", got)
			}
		})
	}
}

func TestByDefaultItOnlyReadsTheProject(t *testing.T) {
	f := newFixture(t, resources.Sandbox{Env: []string{"CI"}})
	f.write("main.txt", "changed\n")
	f.works("cat main.txt && git diff && echo x > /tmp/x", "+changed")
	f.works(`test "$CI" = yes && test -z "$API_KEY"`)
	f.fails("echo x > main.txt", "touch new", "touch ../new", "touch /new", "touch /usr/new", "cat /tmp/x")
	f.fails("cat ../diary", "cat ~/diary", "cat ../.config/ctx/tokens/t", "cat .ctx/data/.gitignore")
	f.fails(fmt.Sprintf("kill -0 %d", os.Getpid()), "grep -l key-of-the-user /proc/[0-9]*/environ")
}

func TestWriteOpensOnlyWhatItNames(t *testing.T) {
	f := newFixture(t, resources.Sandbox{Write: []string{"out", "main.txt", "docs/report.md"}})
	f.works("echo 1 > out/a && echo 2 > main.txt && echo 3 > docs/report.md")
	f.fails("touch new", "touch docs/other")
	if got := f.outside("cat out/a main.txt docs/report.md"); got != "1\n2\n3\n" {
		t.Errorf("got %q", got)
	}
}

func TestIgnoredCredentialsAreHidden(t *testing.T) {
	f := newFixture(t, writable())
	for _, name := range []string{".env", "app/.env", "build/.env", "secrets/db", "deep/tls.pem"} {
		f.write(name, "PRIVATE")
		f.fails("cat "+name, "mv "+name+" moved", "ln "+name+" linked")
	}
	f.fails("mv deep shallow")
	f.write("build/lib/out.js", "built")
	f.write("fixtures/test.pem", "not ignored")
	f.works("cat build/lib/out.js fixtures/test.pem")

	// Once the folders are old enough to be remembered, a change of the rules alone must count.
	time.Sleep(2 * tick(time.Now()))
	f.works("true")
	f.outside("echo '*.pem' >> .gitignore")
	f.fails("cat fixtures/test.pem")

	f.Rules.Read = []string{".env"}
	f.works("cat .env", "PRIVATE")
	f.fails("cat app/.env")
}

func TestProtectedPathsAreReadOnly(t *testing.T) {
	f := newFixture(t, writable())
	f.write("sub/.gitignore", "x\n")
	f.outside("git init -q nested")
	f.fails(
		"echo x > .git/hooks/pre-commit", "echo x >> .git/config", "mv .git old", "echo x > nested/.git/hooks/pre-commit",
		"echo x > .gitignore", "rm sub/.gitignore", "echo x > .ctx/agents/a.toml", "touch .ctx/agents/b.toml", "mv .ctx old",
		"echo x > scripts/server.py", "mv scripts old", "ln scripts/server.py linked",
	)
	f.works("echo x > scripts/other.py && mv main.txt sub/ && rm sub/main.txt")
}

func TestNewProtectedPathsAreTakenOut(t *testing.T) {
	f := newFixture(t, writable())
	f.write("sub/file", "")
	for name, script := range map[string]string{
		"mcps":            "mkdir -p mcps/default/x",
		"config/ctx.toml": "mkdir config && echo x > config/ctx.toml",
		"sub/.gitignore":  "echo '*' > sub/.gitignore",
		"new/.gitignore":  "mkdir new && echo '!.env' > new/.gitignore",
		"sub/.git":        "git init -q sub",
		"sub/.ctx":        "(while :; do mkdir -p sub/.ctx; done >/dev/null 2>&1 &); sleep 0.1",
	} {
		f.works(script, `"`+name+`" is read-only in a sandbox, so the new one was moved to .ctx/data/`)
		if exists(filepath.Join(f.root, name)) {
			t.Errorf("%s is still there", name)
		}
	}
	f.works("mkdir .pytest_cache && echo '*' > .pytest_cache/.gitignore")
	f.outside("test -f .pytest_cache/.gitignore")
}

func TestSymlinksLeadNowhereNew(t *testing.T) {
	f := newFixture(t, writable())
	f.write(".env", "PRIVATE")
	f.write("../elsewhere/ctx.toml", "PRIVATE")
	f.outside("ln -s ../diary diary && ln -s .. up && ln -s .env alias && mkdir servers && ln -s servers mcps")
	f.Rules.Read = []string{"diary"}
	f.fails("cat diary", "touch up/new", "cat alias", "touch servers/new", "ln -s .git/config c && echo x >> c")

	f.works("rm mcps && mkdir mcps && ln -s ../elsewhere config", `"mcps" is read-only`, `"config" is read-only`)
	f.outside(`test "$(readlink mcps)" = servers && test ! -L config && test -f ../elsewhere/ctx.toml`)

	f.Rules.Write = []string{"up"}
	if _, err := f.start("true", io.Discard); resources.CodeOf(err) != resources.CodeDenied {
		t.Errorf("writing through a link: %v", err)
	}
}

func TestLinkedWorkTree(t *testing.T) {
	f := newFixture(t, writable())
	f.outside("git worktree add -q ../linked")
	f.write("untracked", "PRIVATE")
	f.root = filepath.Join(f.home, "linked")
	f.Project.Root = f.root
	f.works("echo changed > main.txt && git diff && git log --oneline", "+changed", "start")
	f.fails("echo x > .git", "rm .git", "touch ../project/.git/hooks/x", "git add main.txt", "cat ../project/untracked")
}

func TestHomeIsPrivateAndKept(t *testing.T) {
	f := newFixture(t, resources.Sandbox{Read: []string{"~/cache/modules", "~/.config"}})
	f.write("../cache/modules/m", "module")
	f.works("cat ~/cache/modules/m && echo warm > ~/cache/mine", "module")
	f.works("cat ~/cache/mine", "warm")
	f.fails("touch ~/cache/modules/new", "cat ~/.config/ctx/tokens/t")
	f.outside("test ! -e ../cache/mine")
	f.Owner.Name = "b"
	f.fails("cat ~/cache/mine")
	f.Owner.Name = "a"
	f.Rules.Env = []string{"CI"}
	f.fails("cat ~/cache/mine")
}

func TestWideReadingStillHidesWhatIsOutOfSight(t *testing.T) {
	f := newFixture(t, resources.Sandbox{})
	f.write(".env", "PRIVATE")
	f.Rules.Read = []string{"~"}
	f.works("cat ../diary")
	f.fails("cat .env", "cat ../.config/ctx/tokens/t")
	f.Rules.Read = []string{"/proc", "/dev", "/tmp"}
	f.works("touch /tmp/x ~/x > /dev/null")
	f.fails("cat .env", "cat ../diary", fmt.Sprintf("ls /proc/%d/", os.Getpid()))
}

func TestToolsUnderTheHomeFolderWork(t *testing.T) {
	f := newFixture(t, writable())
	f.write("../.pyenv/shims/snake", "#!/bin/sh\ncat ~/.pyenv/versions/3/word\n")
	f.write("../.pyenv/versions/3/word", "hiss")
	f.write("../.local/share/apps/x/bin/x", "#!/bin/sh\ncat "+f.home+"/.local/share/apps/x/lib/word\n")
	f.write("../.local/share/apps/x/lib/word", "linked")
	f.write("../.local/share/keyring", "PRIVATE")
	f.write("../.cargo/bin/cargo", "")
	f.write("../.cargo/credentials.toml", "PRIVATE")
	f.write("bin/bwrap", "#!/bin/sh\nexit 1\n")
	f.outside("mkdir ../.local/bin && ln -s ../share/apps/x/bin/x ../.local/bin/x && ln -s ../../diary bin/planted")
	path := strings.ReplaceAll("PATH=~/project/bin:~/.pyenv/shims:~/.local/bin:~/.cargo/bin:~:", "~", f.home)
	f.Host.Environ = append(f.Host.Environ, path+os.Getenv("PATH"))
	f.works("snake && x", "hisslinked")
	f.fails("cat ../.local/share/keyring", "cat ../.cargo/credentials.toml", "cat ../diary", "touch ../.pyenv/x")
}

func TestRealToolchains(t *testing.T) {
	for program, files := range map[string][]string{
		"python3": {"python3 -m unittest", "test_a.py", "import unittest\nclass A(unittest.TestCase):\n def test(self): print('RAN')\n"},
		"npm":     {"npm test", "package.json", `{"scripts": {"test": "node -p '\"R\" + \"AN\"'"}}`},
	} {
		t.Run(program, func(t *testing.T) {
			f := newFixture(t, writable())
			f.needs(program)
			f.Host.Environ = append(f.Host.Environ, "HOME="+os.Getenv("HOME"))
			f.write(files[1], files[2])
			f.works(files[0], "RAN")
		})
	}
}

func TestHostsSocketsAreOutOfSight(t *testing.T) {
	f := newFixture(t, resources.Sandbox{Read: []string{"~/shared"}})
	f.needs("curl")
	f.outside("mkdir -p build/tmp ../shared")
	for _, name := range []string{"s", "build/tmp/s", "../s", "../shared/s"} {
		listener, err := net.Listen("unix", filepath.Join(f.root, name))
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		go func() { _ = http.Serve(listener, http.NotFoundHandler()) }()
		script := "curl -s --noproxy '*' --unix-socket " + name + " http://localhost/"
		f.outside(script)
		f.fails(script)
	}
}

func TestOnlyNamedHostsAreReached(t *testing.T) {
	f := newFixture(t, resources.Sandbox{})
	f.needs("curl")
	answer := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "PRIVATE") })
	named, other, secure := httptest.NewServer(answer), httptest.NewServer(answer), httptest.NewTLSServer(answer)
	defer named.Close()
	defer other.Close()
	defer secure.Close()
	address := named.Listener.Addr().String()
	byName := strings.Replace(address, "127.0.0.1", "localhost", 1)

	f.fails("curl -sf " + named.URL)
	f.works("! curl -sf https://unnamed.test/",
		`set network = ["unnamed.test"] in [agent.sandbox] of .ctx/agents/a.toml`,
		"needs the permissions network and external_side_effect")

	f.Rules.Network = []string{"localhost"}
	f.works("! curl -sf http://"+byName, "which leads to the local address "+address, `network = ["localhost", "`+address+`"]`)

	f.Rules.Network = []string{"localhost", address, secure.Listener.Addr().String()}
	f.works("curl -sf "+named.URL+" && curl -sf http://"+byName+" && curl -sfk "+secure.URL, "PRIVATEPRIVATEPRIVATE")
	f.fails("curl -sf "+other.URL, "curl -sf --proxytunnel "+other.URL, "curl -sf --noproxy '*' "+named.URL)
}

func TestNpmDoesNotLookForUpdates(t *testing.T) {
	f := newFixture(t, resources.Sandbox{})
	f.needs("npm")
	f.works("npm config get update-notifier", "false")
}

func TestChildEndsWithItsParent(t *testing.T) {
	f := newFixture(t, writable())
	f.needs("flock", "setsid")
	f.works("setsid flock lock sh -c 'touch held; sleep 600' >/dev/null 2>&1 & until test -e held; do sleep 0.01; done")
	f.outside("flock -n lock true")
}

func TestEverythingEndsWhenAgtIsKilled(t *testing.T) {
	f := newFixture(t, resources.Sandbox{})
	f.needs("flock", "setsid")
	// The command also shows that a descriptor which agt inherited does not reach it.
	inherited, err := os.Open(filepath.Join(f.home, "diary"))
	if err != nil {
		t.Fatal(err)
	}
	defer inherited.Close()
	parent := exec.Command(os.Args[0], "cat <&9; setsid flock main.txt sh -c 'echo held; sleep 600' & wait")
	parent.Env = append(f.Host.Environ, parentVariable+"="+f.root)
	parent.ExtraFiles = append(make([]*os.File, 6), inherited)
	out, _ := parent.StdoutPipe()
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	var word string
	_, _ = fmt.Fscan(out, &word)
	_ = parent.Process.Kill()
	_ = parent.Wait()
	if word != "held" {
		t.Fatalf("the command said %q", word)
	}
	f.outside("flock -w 20 main.txt true")
}

func TestTerminalIsOutOfReach(t *testing.T) {
	f := newFixture(t, resources.Sandbox{})
	f.needs("script")
	const probe = `echo > /dev/tty || echo no-tty; test -t 0 || test -t 1 || echo no-stream; ls /dev/pts/[0-9]* || echo no-pts`
	onTerminal := exec.Command("script", "-qc", `test -t 1 && "$AGT" "$PROBE"`, os.DevNull)
	onTerminal.Env = append(f.Host.Environ, parentVariable+"="+f.root, "AGT="+os.Args[0], "PROBE="+probe)
	out, _ := onTerminal.Output()
	if got := strings.Join(strings.Fields(string(out)), " "); got != "no-tty no-stream no-pts" {
		t.Errorf("got %q", got)
	}
}

func TestCommandNeverRunsUnconfined(t *testing.T) {
	real, _ := exec.LookPath("bwrap")
	// Each stands in for bubblewrap, and gets its arguments.
	for want, launcher := range map[string]string{
		"Permission denied": "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1",
		"a write to":        `echo '{}' >&5; while [ "$1" != -- ]; do shift; done; shift; exec "$@"`,
		"a read of":         `echo '{}' >&5; while [ "$1" != -- ]; do shift; done; exec ` + real + ` --ro-bind / / --proc /proc "$@"`,
		"a connection to":   `shift; exec ` + real + ` --unshare-pid "$@"`,
		"is not on PATH":    "",
	} {
		t.Run(want, func(t *testing.T) {
			f := newFixture(t, writable())
			if launcher != "" {
				f.write("../fake/bwrap", "#!/bin/sh\n"+launcher+"\n")
			}
			f.Host.Environ = append(f.Host.Environ, "PATH="+f.home+"/fake")
			_, err := f.start("echo > ran", io.Discard)
			if resources.CodeOf(err) != resources.CodeUnavailable || !strings.Contains(err.Error(), want) || resources.HintOf(err) == "" {
				t.Errorf("got %v", err)
			}
			if exists(filepath.Join(f.root, "ran")) {
				t.Error("the command ran")
			}
		})
	}
}
