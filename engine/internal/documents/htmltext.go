package documents

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// textOf returns the visible text within a node, with its white space as in the file.
func textOf(n *html.Node) string { return textWithin(n, false) }

// textWithin is textOf for a node that may be struck out.
func textWithin(n *html.Node, struck bool) string {
	out := inline{struck: struck}
	writeText(&out, n)
	return out.String()
}

func writeText(out *inline, parent *html.Node) {
	wasStruck := out.struck
	for n := range parent.ChildNodes() {
		out.struck = wasStruck || isStruck(n)
		switch {
		case isUnseen(n):
		case n.DataAtom == atom.Br:
			out.add("\n")
		case isBlock(n):
			out.endLine()
			writeText(out, n)
			out.endLine()
		case !writeInline(out, n):
			writeText(out, n)
		}
	}
	out.struck = wasStruck
}

// writeInline adds a node that stands within a line. It returns false if the caller must still add the node's children.
func writeInline(out *inline, n *html.Node) bool {
	switch {
	case n.Type == html.TextNode:
		out.add(n.Data)
	case n.DataAtom == atom.Img:
		out.add(image(attributeOr(n, "alt", "")))
	case n.DataAtom == atom.Select:
		out.add(" " + choices(n) + " ")
	case n.DataAtom == atom.Math:
		writeMathML(out, n)
	case positionOf(n) != baseline:
		out.addAt(positionOf(n), textOf(n))
	case isPlacedText(n):
		out.add(" ")
		writeText(out, n)
	default:
		return false
	}
	return true
}

func positionOf(n *html.Node) position {
	var style string
	if n.DataAtom == atom.Span {
		style = styleOf(n)
	}
	shift, _ := attribute(n, "baseline-shift")
	switch {
	case n.DataAtom == atom.Sup, shift == "super", strings.Contains(style, "vertical-align:super"):
		return raised
	case n.DataAtom == atom.Sub, shift == "sub", strings.Contains(style, "vertical-align:sub"):
		return lowered
	}
	return baseline
}

func isStruck(n *html.Node) bool {
	return n.DataAtom == atom.S || n.DataAtom == atom.Strike || strings.Contains(styleOf(n), "line-through")
}

// isPlacedText reports whether a node is text in an SVG drawing that has a place of its own, as each line of a label does.
func isPlacedText(n *html.Node) bool {
	_, hasX := attribute(n, "x")
	_, hasY := attribute(n, "y")
	_, isShifted := attribute(n, "dy")
	return n.Data == "tspan" && (hasX || hasY || isShifted)
}

// choices returns the text that stands for a list to choose from, or "" if the list is empty.
func choices(list *html.Node) string {
	options := optionsOf(list)
	if len(options) == 0 {
		return ""
	}
	return "[options: " + strings.Join(options, "; ") + "]"
}

func optionsOf(parent *html.Node) []string {
	var options []string
	for n := range parent.ChildNodes() {
		switch {
		case isUnseen(n):
		case n.DataAtom == atom.Option:
			options = append(options, oneLine(textOf(n)))
		default:
			options = append(options, optionsOf(n)...)
		}
	}
	return slices.DeleteFunc(options, func(option string) bool { return option == "" })
}
