package documents

import (
	"strings"
	"testing"

	"github.com/agt/agt/index"
)

func TestHTML(t *testing.T) {
	wantText(t, "a.html", []byte("\ufeff"+`<!doctype html><title>Ferry &amp; bus</title><style>p{}</style>
<nav><a href="/">Home</a></nav><script>var secret</script><!-- remark -->
<h2>Times<a class="headerlink">¶</a></h2><p hidden>no</p><div style="display: none">no</div>
<p>The <b>fer</b>ry&nbsp;leaves
   at <del>five</del> six.<br>Be early. <img alt="A map">
<ol start="3"><li><p>Board<p>now<ul><li>Left</ul><li>Pay</ol>
<table><caption>Fares</caption><tr><th rowspan="2">Route<th colspan="2">Price<tr><td>Adult<td><p>Child<p>or dog</table>
<table><tr><td><h3>Laid out</h3><pre>
if x {
  <span>{{y}}</span>
}</pre></table>`), `
# Ferry & bus

## Times

The ferry leaves at six.
Be early. [image: A map]

3. Board
  now
  - Left
4. Pay

Fares

| Route | Price |  |
| --- | --- | --- |
|  | Adult | Child or dog |

### Laid out

`+"```\nif x {\n  {{y}}\n}\n```\n")
}

func TestHTMLCharacterSets(t *testing.T) {
	for page, want := range map[string]string{
		"<p>caf\xe9 \x93x\x94":                              "café “x”\n",
		"<meta charset=shift_jis><p>\x93\xfa\x96\x7b":       "日本\n",
		"<meta charset=iso-2022-jp><p>\x1b$BF|K\\\x1b(B":    "日本\n",
		"\xff\xfe<\x00p\x00>\x00\xe9\x00":                   "é\n",
		strings.Repeat(" ", 2000) + "<p>café\r\nau\r\nlait": "café au lait\n",
	} {
		wantText(t, "a.htm", []byte(page), want)
	}
}

func TestHTMLThatIsSourceCodeIsLeftAlone(t *testing.T) {
	for _, page := range []string{
		`{{define "page"}}<p>Hello</p>{{end}}`,
		`<ul>{% for x in y %}<li>x{% endfor %}</ul>`,
		`<title>App</title><div id="root"></div><script src="app.js"></script>`,
		"# Markdown\n\nwith no tag",
		"",
	} {
		if got := new(reader).extract("a.html", []byte(page)); got != (index.Extraction{}) {
			t.Errorf("%q gave %+v", page, got)
		}
	}
}

func TestNotebook(t *testing.T) {
	wantText(t, "a.ipynb", []byte("\ufeff"+`{"metadata": {"language_info": {"name": "python"}}, "cells": [
{"cell_type": "markdown", "source": ["# Tides\r\n", "![a](data:image/png;base64,AAAA)"]},
{"cell_type": "code", "source": "plot()", "outputs": [
  {"text": ["10%\r100%\n", "do"]}, {"text": "ne"},
  {"data": {"text/plain": ["<Figure size 1x1>"], "image/png": "AAAA", "application/json": {"a": 1}}},
  {"data": {"text/plain": "<IPython.HTML object>", "text/html": "<style>a{}</style><p>High</p>"}},
  {"data": {"text/plain": "42", "text/html": "<b>42</b>"}},
  {"ename": "KeyError", "evalue": "\u001b[31mtide\u001b[0m", "traceback": ["long"]}]}]}`), strings.ReplaceAll(`
[cell 1]
# Tides
![a](data:)

[cell 2]
'''python
plot()
'''

'''output
100%
done
[image]
High
42
KeyError: tide
'''
`, "'", "`"))
}

func TestALongOutputKeepsItsEnds(t *testing.T) {
	text := new(reader).extract("a.ipynb", []byte(`{"worksheets": [{"cells": [{"cell_type": "code", "input": "train()",
"outputs": [{"text": "first\n`+strings.Repeat(`épique\n`, 9000)+`last"}]}]}]}`)).Text
	if len(text) > maxOutputBytes+100 || !strings.Contains(text, "first\n") || !strings.Contains(text, " left out]\népique\n") ||
		!strings.Contains(text, "\nlast\n") {
		t.Errorf("%d bytes: %.200q", len(text), text)
	}
}

func TestHTMLWithinALine(t *testing.T) {
	for page, want := range map[string]string{
		"2<sup>2<sup>n</sup></sup>":                                     "2^(2^n)",
		`10<span style="vertical-align: super">6</span>`:                "10^6",
		"<strike><p>10<sup>6</sup></p><h2>Old</h2></strike>New":         "~~10^6~~\n\n## ~~Old~~\n\nNew",
		`<table><tr style="text-decoration: line-through"><td>1<td>2`:   "| ~~1~~ | ~~2~~ |\n| --- | --- |",
		`<i><math><mn>1</mn></math><span class="katex-html">1</span>`:   "1",
		"Size<select><option>1<optgroup><option>2<option hidden>3":      "Size [options: 1; 2]",
		"<svg><title>Icon</title><text>10</text><text>20</text></svg>":  "10\n\n20",
		`<svg><text><tspan x="0">1</tspan><tspan x="0">2</tspan></svg>`: "1 2",
		"<svg><switch><foreignObject>A</foreignObject> <text>A</text>":  "A",
	} {
		wantText(t, "a.html", []byte(page), want+"\n")
	}
}
