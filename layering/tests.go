package layering

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"

	"github.com/agt/agt/resources"
)

// scanTest defines a test. Its recording, if it has one, is part of it and of its version.
func (s *scanner) scanTest(file string) {
	headOf := func(t *resources.Test) head { return head{t.Name, t.Override, &t.Origin} }
	d := scanTOML(s, resources.KindTest, file, resources.ParseTest, headOf)
	if d == nil {
		return
	}
	src, err := s.source(resources.RecordingFile(file))
	switch {
	case err == nil:
		// A checkout may have changed the line ends.
		text := bytes.ReplaceAll(src.Data, []byte("\r\n"), []byte("\n"))
		text = append([]byte{}, text...) // not nil, even if the file is empty
		d.value.(*resources.Test).Recording = text
		sum := sha256.Sum256(text)
		d.include(src.File, hex.EncodeToString(sum[:]))
	case !errors.Is(err, fs.ErrNotExist):
		d.diagnostics = append(d.diagnostics, unreadable(src.File, err))
		d.include(src.File, "")
	}
}

func (r *resolver) admitTest(d *definition) {
	t, ok := d.value.(*resources.Test)
	if !ok || d.Version == "" {
		return
	}
	if t.Tool != "" {
		r.useTool(d, []string{"test", "tool"}, t.Tool)
	}
	at := []string{"test", "agent"}
	r.useAgent(d, at, t.Agent, "tested")
	if agent := r.snapshot.Agents[t.Agent]; agent != nil && agent.Harness != "" {
		d.errorf(at, "name an agent that has a model", "agent %q has a harness, whose calls a test cannot hold back", t.Agent)
	}
	if !d.diagnostics.HasErrors() {
		r.snapshot.Tests[d.Name] = t
	}
}
