package builtin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
)

const lineProperties = `"start_line":{"type":"integer","minimum":1,"description":"First line to return, counted from 1"},
"end_line":{"type":"integer","minimum":1,"description":"Last line to return"}`

type lineRange struct {
	StartLine whole `json:"start_line"`
	EndLine   whole `json:"end_line"`
}

// page is a run of a text's lines.
type page struct {
	StartLine  int `json:"start_line"`
	EndLine    int `json:"end_line"`
	TotalLines int `json:"total_lines"`
	// Truncated says that the output bound left out some of what was asked for.
	Truncated bool `json:"truncated,omitempty"`
	text      string
}

// of selects the range from text. It stops at the last whole line that fits in
// limit bytes, both as JSON and at overhead more for each, and cuts a first line that does not.
func (r lineRange) of(text string, limit, overhead int) (page, error) {
	p := page{StartLine: max(int(r.StartLine), 1)}
	if r.EndLine != 0 && int(r.EndLine) < p.StartLine {
		return p, failure("invalid_arguments", "end_line %d is before start_line %d", r.EndLine, p.StartLine)
	}
	var kept strings.Builder
	for line := range strings.Lines(text) {
		p.TotalLines++
		if p.Truncated || p.TotalLines < p.StartLine || p.TotalLines > cmp.Or(int(r.EndLine), p.TotalLines) {
			continue
		}
		escaped, _ := json.Marshal(line)
		size := max(len(line)+overhead, len(escaped)-len(`""`))
		if p.Truncated = size > limit; p.Truncated && p.EndLine > 0 {
			continue
		} else if p.Truncated {
			keep := max(limit, 0)
			for ; len(escaped) > limit && keep > 0; keep = keep * 9 / 10 {
				line = strings.ToValidUTF8(line[:min(keep, len(line))], "")
				escaped, _ = json.Marshal(line)
			}
			line += "[line cut]\n"
		}
		limit -= size
		kept.WriteString(line)
		p.EndLine = p.TotalLines
	}
	if p.StartLine > max(p.TotalLines, 1) {
		return p, failure("invalid_arguments", "start_line %d is past the last line, %d", p.StartLine, p.TotalLines)
	}
	p.StartLine = min(p.StartLine, p.TotalLines)
	p.text = kept.String()
	return p, nil
}

// continuation tells a model how to get what was left out.
func (p page) continuation() string {
	if !p.Truncated {
		return ""
	}
	return fmt.Sprintf("[truncated after line %d of %d; continue with start_line=%d]\n", p.EndLine, p.TotalLines, p.EndLine+1)
}
