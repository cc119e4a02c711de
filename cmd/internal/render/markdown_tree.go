package render

import "strings"

// Block is a part of a Markdown text, for a caller that does its own layout, such as the web console.
type Block struct {
	// Kind is "paragraph", "heading", "code", "rule", "quote", "list", "item" or "table".
	Kind string
	// Spans are those of a paragraph or a heading. Text is that of a code block.
	Spans []Span
	Text  string
	// Level is a heading's, from 1. Start is the number of a list's first item, and empty for bullets.
	Level int
	Start string
	// Blocks are within a quote, a list or an item.
	Blocks []Block
	// Rows are a table's, its titles first.
	Rows [][]Cell
}

// Cell is one entry of a table.
type Cell struct {
	Spans   []Span
	ToRight bool
}

// deepestBlock bounds the nesting of quotes and lists. What is deeper stays as it was written.
const deepestBlock = 12

// Blocks reads a whole text by the rules that [Markdown] has for a terminal. HTML in it is text.
func Blocks(text string) []Block {
	return readBlocks(strings.Split(strings.TrimRight(Escape(text), "\n"), "\n"), 0)
}

func readBlocks(lines []string, depth int) (blocks []Block) {
	for len(lines) > 0 {
		if strings.TrimSpace(lines[0]) == "" {
			lines = lines[1:]
			continue
		}
		read := readerOf(lines, depth)
		if read == nil {
			read = readParagraph
		}
		block, used := read(lines, depth)
		blocks = append(blocks, block)
		lines = lines[used:]
	}
	return blocks
}

// blockReader reads the block that lines begin with, and says how many of them it takes.
type blockReader func(lines []string, depth int) (block Block, used int)

// readerOf returns the reader for the block that lines begin with, or nil for a paragraph. The first line must not be blank.
func readerOf(lines []string, depth int) blockReader {
	text := strings.TrimSpace(lines[0])
	switch {
	case openingFence(text) != "":
		return readCode
	case isRule(text):
		return func([]string, int) (Block, int) { return Block{Kind: "rule"}, 1 }
	case isHeadingMarker(markerOf(text)):
		return readHeading
	case text[0] == '|' && len(lines) > 1 && isTableUnderline(strings.TrimSpace(lines[1])):
		return readTable
	case depth >= deepestBlock:
		return nil
	case text[0] == '>':
		return readQuote
	case isItem(text):
		return readList
	}
	return nil
}

// markerOf returns a line's first word, if a space follows it.
func markerOf(line string) string {
	marker, _, hasSpace := strings.Cut(strings.TrimSpace(line), " ")
	if !hasSpace {
		return ""
	}
	return marker
}

func isItem(line string) bool { return isBullet(markerOf(line)) || isItemNumber(markerOf(line)) }

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

func readParagraph(lines []string, depth int) (Block, int) {
	used := 1
	for used < len(lines) && strings.TrimSpace(lines[used]) != "" && readerOf(lines[used:], depth) == nil {
		used++
	}
	return Block{Kind: "paragraph", Spans: spansOf(strings.TrimSpace(strings.Join(lines[:used], "\n")))}, used
}

func readHeading(lines []string, _ int) (Block, int) {
	marker, title, _ := strings.Cut(strings.TrimSpace(lines[0]), " ")
	return Block{Kind: "heading", Level: len(marker), Spans: spansOf(strings.TrimSpace(title))}, 1
}

// readCode takes all that is left if the fence is not closed, as in a text that is still arriving.
func readCode(lines []string, _ int) (Block, int) {
	fence := openingFence(strings.TrimSpace(lines[0]))
	var code []string
	for _, line := range lines[1:] {
		if closesFence(line, fence) {
			break
		}
		code = append(code, strings.TrimPrefix(line, indentOf(lines[0])))
	}
	return Block{Kind: "code", Text: strings.Join(code, "\n")}, min(len(code)+2, len(lines))
}

func readQuote(lines []string, depth int) (Block, int) {
	var quoted []string
	for _, line := range lines {
		text, isQuoted := strings.CutPrefix(strings.TrimSpace(line), ">")
		if !isQuoted {
			break
		}
		quoted = append(quoted, strings.TrimPrefix(text, " "))
	}
	return Block{Kind: "quote", Blocks: readBlocks(quoted, depth+1)}, len(quoted)
}

func readList(lines []string, depth int) (list Block, used int) {
	list.Kind = "list"
	isNumbered := isItemNumber(markerOf(lines[0]))
	if isNumbered {
		list.Start = strings.TrimRight(markerOf(lines[0]), ".)")
	}
	for used < len(lines) && isItem(lines[used]) && isItemNumber(markerOf(lines[used])) == isNumbered {
		if isRule(strings.TrimSpace(lines[used])) {
			break
		}
		item, length := readItem(lines[used:], depth)
		list.Blocks = append(list.Blocks, item)
		used += length
	}
	return list, used
}

// readItem reads one item of a list: its first line, and the following lines that are blank or indented further.
func readItem(lines []string, depth int) (Block, int) {
	indent := len(indentOf(lines[0]))
	marker, first, _ := strings.Cut(strings.TrimSpace(lines[0]), " ")
	within := []string{first}
	for _, line := range lines[1:] {
		if len(indentOf(line)) <= indent && strings.TrimSpace(line) != "" {
			break
		}
		within = append(within, line[min(len(indentOf(line)), indent+len(marker)+1):])
	}
	return Block{Kind: "item", Blocks: readBlocks(within, depth+1)}, len(within)
}

func readTable(lines []string, _ int) (table Block, used int) {
	table.Kind = "table"
	alignments := splitCells(strings.TrimSpace(lines[1]))
	for ; used < len(lines) && strings.HasPrefix(strings.TrimSpace(lines[used]), "|"); used++ {
		if used == 1 {
			continue
		}
		var row []Cell
		for column, source := range splitCells(strings.TrimSpace(lines[used])) {
			row = append(row, Cell{Spans: spansOf(source), ToRight: isToRight(alignments, column)})
		}
		table.Rows = append(table.Rows, row)
	}
	return table, used
}
