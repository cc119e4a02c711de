package documents

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

// checkExtraction reads a file, and fails unless it gives either a reason to skip it or text that is fit to show.
func checkExtraction(t *testing.T, name string, data []byte) {
	t.Helper()
	got := new(reader).extract(name, data)
	if got.Skip != "" && got.Text != "" {
		t.Errorf("it is skipped for %q, and has the text %q", got.Skip, got.Text)
	}
	isControl := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
	for _, text := range []string{got.Text, got.Skip, got.Warning} {
		if !utf8.ValidString(text) || strings.ContainsFunc(text, isControl) {
			t.Errorf("unfit text: %q", text)
		}
	}
}

// fuzzParts replaces one part of an Office file at a time. Random changes to the zip itself would only break its checksums.
func fuzzParts(f *testing.F, name string, sample parts) {
	names := slices.Sorted(maps.Keys(sample))
	for i, part := range names {
		f.Add(uint8(i), sample[part])
	}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		content := maps.Clone(sample)
		content[names[int(which)%len(names)]] = text
		checkExtraction(t, name, zipOf(t, content))
	})
}

func FuzzWord(f *testing.F) { fuzzParts(f, "a.docx", sampleWord()) }

func FuzzSlides(f *testing.F) { fuzzParts(f, "a.pptx", sampleSlides()) }

func FuzzWorkbook(f *testing.F) { fuzzParts(f, "a.xlsx", sampleWorkbook()) }

func FuzzEquation(f *testing.F) {
	for _, e := range equations() {
		f.Add(e.officeMath())
		f.Add("<math>" + e.mathML + "</math>")
	}
	f.Fuzz(func(t *testing.T, markup string) {
		checkExtraction(t, "a.docx", zipOf(t, wordParts("<p>"+markup+"</p>")))
		checkExtraction(t, "a.html", []byte(markup))
	})
}

func FuzzNumberFormat(f *testing.F) {
	f.Add(`#,##0.00\ [$€-407];[Red]"minus" 0`, 4.5)
	f.Add("[h]:mm:ss", 1.5)
	f.Add(`(000) ###-0000 "x"`, 12.0)
	f.Fuzz(func(t *testing.T, code string, number float64) {
		if parseNumberFormat(code).show(number, false) == "" {
			t.Error("the number is not shown")
		}
	})
}

func FuzzHTML(f *testing.F) {
	f.Add(`<title>A</title><h2>B</h2><ol start="3"><li><p>C<ul><li>D<br><img alt="E"></ul></ol><pre>F</pre>`)
	f.Add(`<meta charset="latin1"><table><caption>A</caption><tr><th rowspan="2">B<th colspan="2">C<tr><td>D<td><p>E</table>`)
	f.Add(`<s>A<sup>1</sup></s><select><option>B</select><svg><switch><text><tspan x="1">C</tspan></text></switch></svg>`)
	f.Fuzz(func(t *testing.T, page string) { checkExtraction(t, "a.html", []byte(page)) })
}

func FuzzNotebook(f *testing.F) {
	f.Add(`{"nbformat": 4, "metadata": {"language_info": {"name": "python"}}, "cells": [
{"cell_type": "markdown", "source": ["# A\n", "![b](data:image/png;base64,AA)"]},
{"cell_type": "code", "source": "1", "outputs": [{"output_type": "stream", "text": ["c"]},
{"output_type": "error", "ename": "E", "evalue": "v"}, {"output_type": "execute_result", "data": {"text/plain": "d"}}]}]}`)
	f.Fuzz(func(t *testing.T, notebook string) { checkExtraction(t, "a.ipynb", []byte(notebook)) })
}
