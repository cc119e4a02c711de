// Package safegit runs the git program so that it starts no other program, whatever
// the repository's configuration and attributes say.
package safegit

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agt/agt/engine/internal/proc"
	"github.com/agt/agt/layering/gitdir"
	"github.com/agt/agt/resources"
)

const (
	timeout   = 2 * time.Minute
	stopGrace = 2 * time.Second
	// literalPathspecs keeps git from reading a path as a glob.
	literalPathspecs = "GIT_LITERAL_PATHSPECS=1"
)

// Git runs commands in one work tree. They run no hook, and write the index only if that is their job.
type Git struct {
	// Dir is where commands run: at first, the top of the work tree.
	Dir string
	top string
	env []string
	// keys are those that the configuration sets.
	keys      []string
	overrides int
}

// Open reads the configuration of the work tree whose top is given. Its commands run no filter.
func Open(ctx context.Context, top string, environ []string) (*Git, error) {
	g, err := OpenWithFilters(ctx, top, environ)
	if err != nil {
		return nil, err
	}
	for _, key := range g.keys {
		if strings.HasPrefix(key, "filter.") {
			g.set(key, "")
		}
	}
	return g, nil
}

// OpenWithFilters is Open for checking out and committing. Those need the filters
// that the user has set up: without them, a file that one encrypts would be committed in the clear.
func OpenWithFilters(ctx context.Context, top string, environ []string) (*Git, error) {
	if top == "" {
		return nil, resources.CodeNotFound.Errorf("the project is not in a git repository")
	}
	g := &Git{Dir: top, top: top}
	g.env = append(proc.BaseEnv(environ),
		"GIT_WORK_TREE="+top, "GIT_OPTIONAL_LOCKS=0", literalPathspecs, "LC_ALL=C",
		// A partial clone would fetch a missing object through a configured command.
		"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "GIT_TERMINAL_PROMPT=0")
	g.set("core.fsmonitor", "")
	g.set("core.hooksPath", os.DevNull)
	g.set("core.quotePath", "false")
	// An older git ignores all of these.
	const proof = "agt.disarmed"
	g.set(proof, "")
	output, err := g.Run(ctx, "config", "--null", "--name-only", "--list", "--show-scope")
	if err != nil {
		return nil, err
	}
	if !strings.Contains(output, "command\x00"+proof+"\x00") {
		return nil, resources.CodeFailed.Errorf("this needs git 2.31 or newer")
	}
	g.keys = strings.Split(output, "\x00")
	return g, nil
}

// set overrides a setting. Unlike -c, the environment can carry a key that contains "=".
func (g *Git) set(key, value string) {
	g.env = append(g.env,
		fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", g.overrides, key),
		fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", g.overrides, value),
		fmt.Sprintf("GIT_CONFIG_COUNT=%d", g.overrides+1))
	g.overrides++
}

// MayConvert reports whether anything but a tracked .gitattributes could make a
// clean file differ from its blob, by a filter or by its line ends.
func (g *Git) MayConvert() bool {
	converts := func(key string) bool { return key == "core.autocrlf" || key == "core.attributesfile" }
	home, _ := proc.LookupEnv(g.env, "HOME")
	config, _ := proc.LookupEnv(g.env, "XDG_CONFIG_HOME")
	files := []string{
		filepath.Join(g.top, ".gitattributes"),
		filepath.Join(gitdir.At(g.top).CommonDir, "info", "attributes"),
		filepath.Join(cmp.Or(config, filepath.Join(home, ".config")), "git", "attributes"),
		"/etc/gitattributes",
	}
	return slices.ContainsFunc(g.keys, converts) || slices.ContainsFunc(files, func(file string) bool {
		_, err := os.Lstat(file)
		return err == nil
	})
}

// Run returns a command's output, without the last line's end.
func (g *Git) Run(ctx context.Context, args ...string) (string, error) {
	var output bytes.Buffer
	err := g.Stream(ctx, nil, &output, args...)
	return strings.TrimSuffix(output.String(), "\n"), err
}

// Stream runs a command with this input, which may be nil, and output.
func (g *Git) Stream(ctx context.Context, input io.Reader, output io.Writer, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	stderr := proc.NewTail(2048)
	p, err := proc.Start(proc.Spec{
		Path: "git", Args: append([]string{"--no-pager"}, args...),
		Dir: g.Dir, Env: g.env, Stdin: input, Stdout: output, Stderr: stderr,
	})
	if errors.Is(err, exec.ErrNotFound) {
		return resources.CodeNotFound.Errorf("git is not installed, or not on PATH")
	} else if err != nil {
		return err
	}
	select {
	case <-p.Done():
	case <-ctx.Done():
		p.Stop(stopGrace)
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case p.Wait() != nil:
		return resources.CodeFailed.Errorf("git %s: %v: %s", args[0], p.Wait(), strings.TrimSpace(stderr.String()))
	}
	return nil
}

// AllowGlobs lets later commands take git's patterns in place of plain paths.
func (g *Git) AllowGlobs() {
	g.env = slices.DeleteFunc(g.env, func(variable string) bool { return variable == literalPathspecs })
}
