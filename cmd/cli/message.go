package cli

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

// messageFlags are what a new run can be given beside its input.
type messageFlags struct {
	MaxTurns       *int     `placeholder:"N" help:"Allow this many turns, in place of the agent's max_turns."`
	TimeoutSeconds *int     `placeholder:"N" help:"Allow this much time, in place of the agent's timeout_seconds."`
	Attach         []string `placeholder:"FILE" sep:"none" help:"Send a text file or an image with the input."`
}

// addTo checks the flags, reads the attachments, and puts both in options.
func (f messageFlags) addTo(a *app, options *engine.RunOptions) (err error) {
	options.MaxTurns, err = positive("--max-turns", f.MaxTurns)
	if err != nil {
		return err
	}
	options.TimeoutSeconds, err = positive("--timeout-seconds", f.TimeoutSeconds)
	if err != nil {
		return err
	}
	for _, path := range f.Attach {
		file, err := a.readAttachment(path)
		if err != nil {
			return err
		}
		options.Attachments = append(options.Attachments, file)
	}
	return nil
}

// positive returns the value of a flag that must be at least 1, or 0 if the flag was not given.
func positive(flag string, value *int) (int, error) {
	if value == nil {
		return 0, nil
	}
	if *value < 1 {
		return 0, usage("%s must be at least 1", flag)
	}
	return *value, nil
}

// readAttachment reads a file that the user named. It stops one byte past the size limit,
// which is enough for the engine to refuse the file.
func (a *app) readAttachment(path string) (engine.Attachment, error) {
	file, err := os.Open(a.path(path))
	if errors.Is(err, fs.ErrNotExist) {
		return engine.Attachment{}, resources.CodeNotFound.Errorf("there is no file %s to attach", path)
	}
	var data []byte
	if err == nil {
		defer file.Close()
		data, err = io.ReadAll(io.LimitReader(file, engine.MaxAttachmentBytes+1))
	}
	if err != nil {
		return engine.Attachment{}, resources.CodeInvalid.Errorf("cannot attach %s: %v", path, errors.Unwrap(err))
	}
	name := filepath.Clean(path)
	if !filepath.IsLocal(name) {
		name = filepath.Base(name)
	}
	return engine.Attachment{Name: filepath.ToSlash(name), Data: data}, nil
}

// inputArgs are what an agent is asked.
type inputArgs struct {
	Name string `arg:"" predictor:"agent" help:"The agent."`
	messageArgs
}

// messageArgs are the text of a message, and the model that gets it.
type messageArgs struct {
	Input string `arg:"" optional:"" help:"What to do; - reads it from stdin."`
	Stdin bool   `help:"Append the text piped to stdin."`
	Model string `placeholder:"ALIAS" predictor:"model" help:"Use this model in place of the agent's."`
}

// read returns the message: the argument, stdin, or both. agent is what a usage error calls the agent.
func (c messageArgs) read(a *app, agent string) (string, error) {
	if c.Input != "-" && !c.Stdin {
		if c.Input == "" {
			return "", usage("say what %s should do, or pass - to read that from stdin", agent)
		}
		return c.Input, nil
	}
	data, err := io.ReadAll(io.LimitReader(os.Stdin, engine.MaxInputBytes+1))
	if err != nil {
		return "", err
	}
	if len(data) > engine.MaxInputBytes {
		// The engine refuses it for its size. It may end within a character, so it is not decoded.
		return string(data), nil
	}
	// Stdin has been read to its end, so prompts must use the terminal directly.
	if terminal, err := os.Open("/dev/tty"); err == nil {
		a.person = a.personAt(terminal)
	}
	piped, err := resources.DecodeText(data)
	if c.Input == "-" || c.Input == "" {
		return piped, err
	}
	return c.Input + "\n\n" + piped, err
}
