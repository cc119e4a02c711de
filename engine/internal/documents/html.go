package documents

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
)

// readHTML reads the text that a browser would show. It returns errSourceCode for a template,
// for a page that shows no text without its scripts, and for a file that has no tags.
func readHTML(out *markdown, data []byte) error {
	root, err := parseHTML(data)
	if err != nil {
		return errSourceCode
	}
	body := find(root, atom.Body)
	if body == nil || !bytes.Contains(data, []byte("<")) || isTemplate(body) || oneLine(textOf(body)) == "" {
		return errSourceCode
	}
	var title, heading string
	if e := find(find(root, atom.Head), atom.Title); e != nil {
		title = oneLine(textOf(e))
	}
	if e := find(body, atom.H1); e != nil {
		heading = oneLine(textOf(e))
	}
	if title != heading {
		out.heading(1, title)
	}
	writeHTML(out, body)
	return nil
}

func parseHTML(data []byte) (*html.Node, error) {
	// Valid UTF-8 is hardly ever meant as anything else, whatever the page declares.
	// The exception is ISO-2022-JP, which is made of ASCII and escapes.
	if !utf8.Valid(data) || bytes.Contains(data, []byte("\x1b$")) {
		encoding, _, _ := charset.DetermineEncoding(data, "")
		decoded, err := encoding.NewDecoder().Bytes(data)
		if err != nil {
			return nil, err
		}
		data = decoded
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, errSourceCode
	}
	return html.Parse(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff"))))
}

// isTemplate reports whether a page has template syntax, such as "{{", outside its samples of code.
func isTemplate(n *html.Node) bool {
	if n.Type == html.TextNode {
		return strings.Contains(n.Data, "{{") || strings.Contains(n.Data, "{%") || strings.Contains(n.Data, "<%")
	}
	if isUnseen(n) || slices.Contains([]atom.Atom{atom.Pre, atom.Code, atom.Samp, atom.Tt}, n.DataAtom) {
		return false
	}
	for child := range n.ChildNodes() {
		if isTemplate(child) {
			return true
		}
	}
	return false
}

// find returns the first element below n that is of one of the kinds.
func find(n *html.Node, kinds ...atom.Atom) *html.Node {
	for e := range n.Descendants() {
		if e.Type == html.ElementNode && slices.Contains(kinds, e.DataAtom) {
			return e
		}
	}
	return nil
}

func attribute(n *html.Node, name string) (value string, present bool) {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val, true
		}
	}
	return "", false
}

func attributeOr(n *html.Node, name, fallback string) string {
	value, present := attribute(n, name)
	if !present {
		return fallback
	}
	return value
}

// styleOf returns a node's own style, in lower case and without spaces.
func styleOf(n *html.Node) string {
	style, _ := attribute(n, "style")
	return strings.ToLower(strings.ReplaceAll(style, " ", ""))
}

func numberAttribute(n *html.Node, name string, fallback int) int {
	value, _ := attribute(n, name)
	number, err := strconv.Atoi(value)
	if err != nil {
		return fallback
	}
	return number
}

// isUnseen reports whether a node is left out of the text: what a browser hides, and also menus and deleted text.
func isUnseen(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Script, atom.Style, atom.Template, atom.Noscript, atom.Iframe, atom.Noembed, atom.Noframes,
		atom.Datalist, atom.Annotation, atom.AnnotationXml, atom.Rp, atom.Rt, atom.Del, atom.Nav:
		return true
	}
	hidden, isHidden := attribute(n, "hidden")
	style := styleOf(n)
	class, _ := attribute(n, "class")
	hiddenByAttribute := isHidden && hidden != "until-found"
	hiddenByStyle := strings.Contains(style, "display:none") || strings.Contains(style, "visibility:hidden")
	// Sphinx and MkDocs put a "¶" beside each heading, and show it only under the mouse pointer.
	isHeadingLink := class == "headerlink"
	// KaTeX writes a formula as MathML, and then again as characters that only its style sheet puts in order.
	isRepeatedFormula := class == "katex-html" && n.PrevSibling != nil
	return hiddenByAttribute || hiddenByStyle || isHeadingLink || isRepeatedFormula || isUndrawn(n)
}

// isUndrawn reports whether a node is a part of an SVG drawing that is not shown.
func isUndrawn(n *html.Node) bool {
	if n.Namespace != "svg" {
		return false
	}
	switch n.Data {
	case "title", "desc", "metadata", "defs", "symbol":
		return true
	}
	// Diagram editors follow each label of HTML with a copy, for programs that cannot draw HTML.
	if n.Parent.Data == "switch" && n.Data == "text" && followsHTML(n) {
		return true
	}
	return attributeOr(n, "display", "") == "none"
}

func followsHTML(n *html.Node) bool {
	earlier := n.PrevSibling
	for earlier != nil && earlier.Type != html.ElementNode {
		earlier = earlier.PrevSibling
	}
	return earlier != nil && earlier.Data == "foreignObject"
}

func isBlock(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Button, atom.Caption, atom.Center, atom.Dd,
		atom.Details, atom.Dialog, atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer,
		atom.Form, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Header, atom.Hr, atom.Legend, atom.Li,
		atom.Main, atom.Ol, atom.P, atom.Pre, atom.Section, atom.Summary, atom.Table, atom.Td, atom.Th, atom.Tr, atom.Ul:
		return true
	}
	return n.Namespace == "svg" && (n.Data == "text" || n.Data == "foreignObject")
}
