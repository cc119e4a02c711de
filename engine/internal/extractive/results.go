package extractive

import (
	"encoding/json"
	"strconv"
	"strings"
)

// hit is a search result.
type hit struct {
	ID        string `json:"id"`
	Path      string `json:"source_id"`
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
	Snippet   string `json:"snippet"`

	tool  string
	rank  int
	lines []line // nil unless it has been read
}

type line struct {
	number int
	text   string
}

// readHits returns the results that are whole, even if the output was cut, and
// whether that is enough to go by.
func readHits(output, tool string) (hits []hit, ok bool) {
	_, list, _ := strings.Cut(output, `"results":`)
	decoder := json.NewDecoder(strings.NewReader(list))
	if token, err := decoder.Token(); err != nil || token != json.Delim('[') {
		return nil, json.Valid([]byte(output))
	}
	for decoder.More() {
		h := hit{tool: tool, rank: len(hits)}
		if decoder.Decode(&h) != nil {
			break
		}
		hits = append(hits, h)
	}
	return hits, hits != nil || json.Valid([]byte(output))
}

// readLines reads the "N<tab>text" lines of get's output, and skips the rest.
func readLines(output string) []line {
	var lines []line
	for text := range strings.Lines(output) {
		prefix, text, found := strings.Cut(text, "\t")
		if number, err := strconv.Atoi(strings.TrimSpace(prefix)); found && err == nil {
			lines = append(lines, line{number, strings.TrimRight(text, " \t\r\n")})
		}
	}
	return lines
}
