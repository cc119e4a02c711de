package documents

import (
	"cmp"
	"strconv"
	"strings"
)

type cellStyle struct {
	format numberFormat
	font   look
}

// textRun is a part of a cell's text. If font is nil, it has the font of the cell.
type textRun struct {
	text string
	font *look
}

// value returns a cell's text. The attribute "t" gives the cell's type: "s" is a shared
// string, "str" a formula's text, "b" a boolean, and "n" or none a number.
func (w *workbook) value(c *element) string {
	var style cellStyle
	i := c.number("s", 0)
	if i >= 0 && i < len(w.styles) {
		style = w.styles[i]
	}
	switch c.attr("t") {
	case "inlineStr":
		return joinRuns(w.richText(c.child("is")), style.font)
	case "s":
		return joinRuns(w.sharedText(c.child("v").content()), style.font)
	}
	return joinRuns([]textRun{{text: w.plainValue(c, style.format)}}, style.font)
}

func (w *workbook) sharedText(number string) []textRun {
	i, err := strconv.Atoi(strings.TrimSpace(number))
	if err != nil || i < 0 || i >= len(w.shared) {
		return nil
	}
	return w.shared[i]
}

func (w *workbook) plainValue(c *element, format numberFormat) string {
	value := c.child("v").content()
	switch kind := c.attr("t"); {
	case value == "" && kind != "str" && c.child("f").content() != "":
		// A program wrote the formula, and no spreadsheet has worked it out yet.
		return "=" + c.child("f").content()
	case value == "":
		return ""
	case kind == "b":
		return strings.ToUpper(strconv.FormatBool(!isFalse(value)))
	case kind != "" && kind != "n":
		return w.unescape(value)
	}
	number, err := strconv.ParseFloat(value, 64)
	if err != nil {
		return value
	}
	return format.show(number, w.from1904)
}

// richText returns the runs of a text, without their phonetic readings. It returns none for a blank text.
func (w *workbook) richText(e *element) []textRun {
	var runs []textRun
	isBlank := true
	for _, r := range append([]*element{e}, e.all("r")...) {
		run := textRun{text: w.unescape(r.child("t").content())}
		if r.child("rPr") != nil {
			run.font = new(look{}.withFont(r.child("rPr")))
		}
		if run.text != "" {
			runs = append(runs, run)
		}
		isBlank = isBlank && strings.TrimSpace(run.text) == ""
	}
	if isBlank {
		return nil
	}
	return runs
}

func joinRuns(runs []textRun, cellFont look) string {
	if len(runs) == 1 && runs[0].font == nil && cellFont == (look{}) {
		// Most text is plain. It is not copied, because any number of cells may share it.
		return runs[0].text
	}
	var out inline
	for _, run := range runs {
		out.addAs(*cmp.Or(run.font, &cellFont), run.text)
	}
	return out.String()
}

func (w *workbook) unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return w.escape.ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16)
		return string(rune(code))
	})
}
