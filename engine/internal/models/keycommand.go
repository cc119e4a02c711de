package models

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/agt/agt/engine/internal/proc"
	"github.com/agt/agt/engine/internal/secret"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

const (
	keyCommandTimeout = time.Minute
	// keyLifetime is short because not every provider answers 401 to an expired token.
	keyLifetime     = 5 * time.Minute
	maxKeyBytes     = 16 << 10
	keptStderrBytes = 500
)

// keyCommand is a model's api_key_command, as a [model.KeySource].
type keyCommand struct {
	model   *resources.Model
	dir     string
	environ []string
	secrets *secret.Set
	// mayStart is asked before each start, since the command's script may have changed during the run.
	mayStart func() error

	mu      sync.Mutex
	key     string
	expires time.Time
}

func (h Host) newKeyCommand(snapshot *layering.Snapshot, alias string) (*keyCommand, error) {
	m := snapshot.Config.Models[alias]
	c := &keyCommand{model: m, dir: snapshot.Project.Root, environ: h.Environ, secrets: h.Secrets()}
	c.mayStart = func() error {
		if err := h.checkUnconfined(m); err != nil {
			return err
		}
		return h.CheckTrust(trust.Model(snapshot, alias))
	}
	if err := h.checkUnconfined(m); err != nil {
		return nil, err
	}
	if m.Origin.Layer == resources.LayerGlobal {
		// The user's own command must not start in the project, where a cloned
		// repository could supply a script of the same name.
		c.dir = snapshot.Project.GlobalDir
	}
	if _, err := proc.LookPath(m.APIKeyCommand[0], c.dir, c.environ); err != nil {
		return nil, c.failure("cannot start: %v", err)
	}
	return c, nil
}

func (h Host) checkUnconfined(m *resources.Model) error {
	if h.CheckUnconfined == nil {
		return nil
	}
	if err := h.CheckUnconfined(m.Origin.Layer, "use api_key_env, or define the model in your global layer"); err != nil {
		return fmt.Errorf("the key command `%s` cannot start: %w", m.KeyCommandLine(), err)
	}
	return nil
}

// Key implements [model.KeySource].
func (c *keyCommand) Key(ctx context.Context, refused string) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.key != refused && time.Now().Before(c.expires) {
		return c.key, nil
	}
	if err := c.mayStart(); err != nil {
		return "", err
	}
	key, err := c.run(ctx)
	if err != nil {
		// Often a login has expired, and the run can go on once the person has renewed it.
		return "", fmt.Errorf("%w: %w", model.ErrUnavailable, err)
	}
	c.secrets.Add(key)
	c.key = key
	c.expires = time.Now().Add(keyLifetime)
	return key, nil
}

// run starts the command, and returns the key that it prints. Its errors never
// quote the standard output, since that may hold the key.
func (c *keyCommand) run(ctx context.Context) (string, error) {
	argv := c.model.APIKeyCommand
	stdout := proc.NewTail(maxKeyBytes)
	stderr := proc.NewTail(keptStderrBytes)
	process, err := proc.Start(proc.Spec{
		Path: argv[0], Args: argv[1:], Dir: c.dir, Env: c.environ,
		Stdout: stdout, Stderr: stderr,
	})
	if err != nil {
		return "", c.failure("cannot start: %v", err)
	}
	err = process.Finish(ctx, keyCommandTimeout)
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	if err != nil {
		if said := strings.Join(strings.Fields(stderr.String()), " "); said != "" {
			err = fmt.Errorf("%w: %s", err, resources.Mask(c.secrets.Redact(said)))
		}
		return "", c.failure("failed: %v", err)
	}
	key := strings.TrimSpace(stdout.String())
	notInKey := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	switch {
	case key == "":
		return "", c.failure("printed no key")
	case stdout.Truncated() || strings.ContainsFunc(key, notInKey):
		return "", c.failure("printed more than a key")
	}
	return key, nil
}

func (c *keyCommand) failure(format string, args ...any) error {
	hint := "it must print the key alone; see api_key_command at " + c.model.Origin.At("api_key_command").String()
	what := fmt.Sprintf(format, args...)
	return resources.CodeMissingKey.Errorf("the key command `%s` %s", c.model.KeyCommandLine(), what).WithHint(hint)
}
