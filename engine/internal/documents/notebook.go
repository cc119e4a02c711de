package documents

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/agt/agt/resources"
)

// maxOutputBytes is the most that is kept of one cell's output. A longer one is a log or a dump of data.
const maxOutputBytes = 8 << 10

// notebookFile is a Jupyter notebook in format 4, or in format 3, which has worksheets.
type notebookFile struct {
	Cells      []notebookCell
	Worksheets []struct{ Cells []notebookCell }
	Metadata   struct {
		LanguageInfo struct{ Name string } `json:"language_info"`
		Kernelspec   struct{ Language string }
	}
}

type notebookCell struct {
	Type          string `json:"cell_type"`
	Source, Input joined
	Level         int
	Outputs       []cellOutput
}

type cellOutput struct {
	Text          joined
	Ename, Evalue string
	// Data holds one value in several forms, by media type.
	Data map[string]joined
}

// joined is a text that may be written as a list of its lines. Any other value counts as empty.
type joined string

func (j *joined) UnmarshalJSON(data []byte) error {
	var lines []string
	if json.Unmarshal(data, &lines) == nil {
		*j = joined(strings.Join(lines, ""))
		return nil
	}
	_ = json.Unmarshal(data, (*string)(j))
	return nil
}

type notebookReader struct {
	out *markdown
	// colours matches a terminal's escape sequences. embedded matches a picture's data: URL in Markdown.
	colours, embedded *regexp.Regexp
}

func readNotebook(out *markdown, data []byte) error {
	var file notebookFile
	text, err := resources.DecodeText(data)
	if err == nil {
		err = json.Unmarshal([]byte(text), &file)
	}
	if err != nil {
		return fmt.Errorf("it is not a notebook's JSON: %w", err)
	}
	for _, sheet := range file.Worksheets {
		file.Cells = append(file.Cells, sheet.Cells...)
	}
	r := notebookReader{
		out:      out,
		colours:  regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`),
		embedded: regexp.MustCompile(`data:[\w/+.-]+;base64,[A-Za-z0-9+/=]+`),
	}
	language := cmp.Or(file.Metadata.LanguageInfo.Name, file.Metadata.Kernelspec.Language)
	for i, cell := range file.Cells {
		out.part("cell", strconv.Itoa(i+1))
		source := string(cmp.Or(cell.Source, cell.Input))
		switch cell.Type {
		case "markdown":
			out.block(r.withoutPictures(source))
		case "heading":
			out.heading(max(cell.Level, 1), source)
		case "code":
			out.code(language, source)
			r.outputs(cell.Outputs)
		default:
			out.paragraph(source)
		}
	}
	return nil
}

func (r notebookReader) withoutPictures(text string) string {
	return clean(r.embedded.ReplaceAllString(text, "data:"))
}

// outputs adds all that a cell printed as one block, since a stream comes in many pieces.
func (r notebookReader) outputs(outputs []cellOutput) {
	var all strings.Builder
	for _, o := range outputs {
		if o.Text == "" {
			endLine(&all)
		}
		all.WriteString(r.outputText(o))
	}
	var shown strings.Builder
	for line := range strings.Lines(r.colours.ReplaceAllString(all.String(), "")) {
		// A progress bar redraws its line after each "\r". Keep only the last version.
		line = strings.TrimRight(line, "\r\n")
		shown.WriteString(line[strings.LastIndexByte(line, '\r')+1:] + "\n")
	}
	r.out.code("output", shorten(shown.String()))
}

func (r notebookReader) outputText(o cellOutput) string {
	plain := string(o.Data["text/plain"])
	// The plain form of a picture or a page only names its class, as in "<Figure size 640x480>".
	isStandIn := plain == "" || strings.HasPrefix(plain, "<") && strings.HasSuffix(plain, ">")
	switch {
	case o.Text != "":
		return string(o.Text)
	case o.Ename != "":
		return o.Ename + ": " + o.Evalue + "\n"
	case o.Data["text/markdown"] != "":
		return r.withoutPictures(string(o.Data["text/markdown"])) + "\n"
	case isStandIn && o.Data["text/html"] != "":
		var page markdown
		root, err := parseHTML([]byte(o.Data["text/html"]))
		if err == nil {
			writeHTML(&page, root)
		}
		return page.String()
	case isStandIn && cmp.Or(o.Data["image/png"], o.Data["image/jpeg"], o.Data["image/svg+xml"]) != "":
		return "[image]\n"
	}
	return plain + "\n"
}

// shorten keeps the start and the end of a long output, where its settings and its result are.
func shorten(text string) string {
	if len(text) <= maxOutputBytes {
		return text
	}
	start := text[:maxOutputBytes/2]
	end := text[len(text)-maxOutputBytes/2:]
	if i := strings.LastIndexByte(start, '\n'); i > 0 {
		start = start[:i]
	}
	if _, lines, _ := strings.Cut(end, "\n"); lines != "" {
		end = lines
	}
	gap := fmt.Sprintf("\n[%d bytes left out]\n", len(text)-len(start)-len(end))
	return strings.ToValidUTF8(start+gap+end, "")
}

func endLine(out *strings.Builder) {
	if !strings.HasSuffix(out.String(), "\n") {
		out.WriteByte('\n')
	}
}
