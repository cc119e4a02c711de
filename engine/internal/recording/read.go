package recording

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agt/agt/resources"
)

// RenewCommand returns the command that records a test anew.
func RenewCommand(test string) string { return "agt test --live --update " + test }

// Of parses a test's recording. Both results are nil if it has none.
// The diagnostics hold one error, at the first line that is wrong.
func Of(test *resources.Test) (*Recording, resources.Diagnostics) {
	if test.Recording == nil {
		return nil, nil
	}
	var r reader
	err := r.read(test.Recording)
	if err == nil {
		return &r.recording, nil
	}
	hint := resources.HintOf(err)
	if hint == "" {
		hint = "take it back from git, or renew it with `" + RenewCommand(test.Name) + "`"
	}
	return nil, resources.Diagnostics{{
		Severity: resources.SeverityError,
		Position: resources.Position{File: resources.RecordingFile(test.Origin.File), Line: max(r.number, 1), Column: 1},
		Message:  err.Error(),
		Hint:     hint,
		Resource: resources.ID{Kind: resources.KindTest, Name: test.Name},
	}}
}

// IsNewer reports whether a test's recording begins as one in a format that only a later agt reads.
func IsNewer(test *resources.Test) bool {
	var head struct{ Format int }
	// What is not JSON text has no format.
	text, _ := resources.DecodeText(test.Recording)
	_ = json.NewDecoder(strings.NewReader(text)).Decode(&head)
	return head.Format > format
}

// reader builds a recording line by line. Its errors quote no line, since the file may not be a recording at all.
type reader struct {
	recording Recording
	// number is that of the line being read, and last names the latest line that was not text.
	number int
	last   string
	// text is where the lines in pending belong, or nil if no text may follow.
	text    *string
	pending []string
}

func (r *reader) read(data []byte) error {
	text, err := resources.DecodeText(data)
	if err != nil {
		return err
	}
	for raw := range bytes.Lines([]byte(text)) {
		r.number++
		raw = bytes.TrimSpace(raw)
		if len(raw) == 0 {
			continue
		}
		l, err := decodeLine(raw)
		if err != nil {
			return err
		}
		if err := r.add(l); err != nil {
			return fmt.Errorf("the recording is damaged: %w", err)
		}
	}
	if r.last != "end" {
		return errors.New(`the recording is cut short: it has no "end" line`)
	}
	return nil
}

func decodeLine(raw []byte) (line, error) {
	var l line
	for _, marker := range []string{"<<<<<<<", "|||||||", "=======", ">>>>>>>"} {
		if bytes.HasPrefix(raw, []byte(marker)) {
			return l, errors.New("the recording has a merge conflict")
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&l)
	_, isSyntax := errors.AsType[*json.SyntaxError](err)
	switch {
	case l.Format > format:
		return l, resources.CodeInvalid.Errorf("the recording has format %d, which is newer than this agt: it reads format %d",
			l.Format, format).WithHint("upgrade agt")
	case isSyntax || int(decoder.InputOffset()) != len(raw):
		return l, errors.New("the recording is damaged: this line is not a JSON object")
	case err != nil:
		return l, errors.New("the recording is damaged: this line has an unknown key, or a value of the wrong type")
	}
	return l, nil
}

// kind names the one part that a line has. It returns "" if it has none, or several.
func (l line) kind() string {
	parts := [...]struct {
		name string
		set  bool
	}{
		{"format", l.Format > 0}, {"system", l.System != nil}, {"tool", l.Tool != nil}, {"input", l.Input != nil},
		{"turn", l.Turn != nil}, {"call", l.Call != nil}, {"end", l.End != nil}, {"text", l.Text != nil},
	}
	kind := ""
	for _, part := range parts {
		if part.set && kind != "" {
			return ""
		}
		if part.set {
			kind = part.name
		}
	}
	return kind
}

// follows reports whether a line of this kind may come after one of the kind last.
func follows(kind, last string) bool {
	switch kind {
	case "format":
		return last == ""
	case "system":
		return last == "format"
	case "tool", "input":
		return last == "system" || last == "tool"
	case "turn":
		return last == "input" || last == "turn" || last == "call"
	}
	return last == "turn" || last == "call"
}

func (r *reader) add(l line) error {
	kind := l.kind()
	switch {
	case kind == "":
		return errors.New("this line is of no known kind")
	case kind == "text" && r.text != nil:
		r.pending = append(r.pending, *l.Text)
		return nil
	case kind == "text" || !follows(kind, r.last):
		return fmt.Errorf("a %q line cannot stand here", kind)
	}
	if r.text != nil {
		*r.text = strings.Join(r.pending, "\n")
	}
	r.text = nil
	r.pending = r.pending[:0]
	r.last = kind
	return r.begin(l)
}

// begin stores a line that is not text, and says where the text below it goes.
func (r *reader) begin(l line) error {
	rec := &r.recording
	switch {
	case l.Format > 0:
		rec.Agent = l.Agent
		rec.Model = l.Model
	case l.System != nil:
		r.text = &rec.System
	case l.Tool != nil:
		rec.Tools = append(rec.Tools, *l.Tool)
		r.text = &rec.Tools[len(rec.Tools)-1].Description
	case l.Input != nil:
		r.text = &rec.Input
	case l.Turn != nil:
		rec.Turns = append(rec.Turns, *l.Turn)
		r.text = &rec.Turns[len(rec.Turns)-1].Text
	case l.Call != nil:
		if l.Call.Arguments == nil || !slices.Contains([]string{Completed, "failed", "denied", "pending"}, l.Call.Status) {
			return errors.New("the call lacks its arguments or a known status")
		}
		turn := &rec.Turns[len(rec.Turns)-1]
		turn.Calls = append(turn.Calls, *l.Call)
		r.text = &turn.Calls[len(turn.Calls)-1].Result
	case l.End.Status != Completed && l.End.Status != "failed":
		return errors.New(`the status must be "completed" or "failed"`)
	case l.End.Status == Completed && len(rec.Turns[len(rec.Turns)-1].Calls) > 0:
		return errors.New("the run completed, but the turn with its answer is missing")
	default:
		rec.Status = l.End.Status
		rec.Reason = l.End.Reason
		rec.Result = l.End.Result
	}
	return nil
}
