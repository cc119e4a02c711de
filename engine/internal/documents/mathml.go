package documents

import (
	"strings"

	"golang.org/x/net/html"
)

// writeMathML adds an element of a web page's formula.
func writeMathML(out *inline, n *html.Node) {
	parts := mathParts(n)
	part := func(i int) string {
		if i >= len(parts) {
			return ""
		}
		return mathText(parts[i])
	}
	switch n.Data {
	case "mi", "mn", "mo", "mtext", "ms":
		writeMathToken(out, n)
	case "math", "mrow", "mstyle", "mpadded", "mtd":
		writeMathRow(out, n)
	case "semantics", "maction":
		// The first part is shown, and the others say the same in other forms.
		if len(parts) > 0 {
			writeMathML(out, parts[0])
		}
	case "mspace", "mphantom":
		out.gap()
	case "mfrac":
		if hasNoLine(n) {
			out.matrix([][]string{{part(0)}, {part(1)}})
		} else {
			out.fraction(part(0), part(1))
		}
	case "msqrt":
		var radicand inline
		writeMathRow(&radicand, n)
		out.root("", oneLine(radicand.String()))
	case "mroot":
		out.root(part(1), part(0))
	case "msub", "munder":
		out.scripts(part(0), part(1), "")
	case "msup", "mover":
		out.scripts(part(0), "", part(1))
	case "msubsup", "munderover":
		out.scripts(part(0), part(1), part(2))
	case "mfenced":
		out.add(attributeOr(n, "open", "("))
		out.add(strings.Join(mathTexts(n), firstCharacter(attributeOr(n, "separators", ","))))
		out.add(attributeOr(n, "close", ")"))
	case "mtable":
		var rows [][]string
		for _, row := range parts {
			rows = append(rows, mathTexts(row))
		}
		out.matrix(rows)
	default:
		for child := range n.ChildNodes() {
			out.gap()
			writeMathChild(out, child)
		}
		out.gap()
	}
}

func writeMathRow(out *inline, row *html.Node) {
	for child := range row.ChildNodes() {
		writeMathChild(out, child)
	}
}

func writeMathChild(out *inline, n *html.Node) {
	switch {
	case n.Type == html.TextNode:
		out.add(strings.TrimSpace(n.Data))
	case n.Type == html.ElementNode && !isUnseen(n):
		writeMathML(out, n)
	}
}

func writeMathToken(out *inline, n *html.Node) {
	const invisibleTimes, otherInvisibleOperators = "\u2062", "\u2061\u2063\u2064"
	text := oneLine(textOf(n))
	switch {
	case text == invisibleTimes:
	case strings.Trim(text, otherInvisibleOperators) == "":
		out.gap()
	case n.Data == "mtext", isName(text):
		out.apart(text)
	default:
		out.add(text)
	}
}

func mathParts(parent *html.Node) []*html.Node {
	var parts []*html.Node
	for n := range parent.ChildNodes() {
		if n.Type == html.ElementNode && !isUnseen(n) {
			parts = append(parts, n)
		}
	}
	return parts
}

func mathText(n *html.Node) string {
	var out inline
	writeMathML(&out, n)
	return oneLine(out.String())
}

func mathTexts(parent *html.Node) []string {
	var texts []string
	for _, n := range mathParts(parent) {
		texts = append(texts, mathText(n))
	}
	return texts
}

// hasNoLine reports whether a fraction only stacks its parts, as a binomial coefficient does.
func hasNoLine(fraction *html.Node) bool {
	thickness, _ := attribute(fraction, "linethickness")
	return strings.HasPrefix(thickness, "0") && !strings.ContainsAny(thickness, "123456789")
}
