package extractive

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
)

// hit is a search result.
type hit struct {
	ID        string `json:"id"`
	Path      string `json:"source_id"`
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
	Location  string `json:"location"`
	Snippet   string `json:"snippet"`

	tool  string
	rank  int
	lines []line // nil unless it has been read
}

type line struct {
	number int
	text   string
}

// readHits returns the complete results in a search's output, which may have been cut.
// It reports false if the output was cut before the end of the first one.
func readHits(output, tool string) (hits []hit, ok bool) {
	if strings.HasPrefix(output, `{"results":`) {
		return readJSONHits(output, tool)
	}
	heading := regexp.MustCompile(`^(.+?):(\d+)-(\d+)(?: \(in (\d+)-(\d+)\))?(?: symbol=.+?)?(?: id=(\S+))?(?: at (.+))?$`)
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits)
		return n
	}
	// Each result is a heading, as many lines as the heading's range has, and a blank line.
	for lines := strings.Split(output, "\n"); len(lines) > 0; {
		m := heading.FindStringSubmatch(lines[0])
		if m == nil {
			break
		}
		path, id, location := m[1], m[6], m[7]
		first, last := m[2], m[3]           // the lines that are shown
		wholeFirst, wholeLast := m[4], m[5] // the whole passage, if only a part is shown
		count := number(last) - number(first) + 1
		if count < 1 || count > len(lines)-2 {
			break
		}
		hits = append(hits, hit{
			ID:        cmp.Or(id, path),
			Path:      path,
			StartLine: number(cmp.Or(wholeFirst, first)),
			EndLine:   number(cmp.Or(wholeLast, last)),
			Location:  location,
			Snippet:   strings.Join(lines[1:1+count], "\n"),
			tool:      tool,
			rank:      len(hits),
		})
		lines = lines[count+2:]
	}
	return hits, hits != nil || strings.HasPrefix(output, "No passage matches.")
}

// readJSONHits reads a search as the first release gave it to models, and as its journals still hold it.
func readJSONHits(output, tool string) (hits []hit, ok bool) {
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
