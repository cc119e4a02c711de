package builtin

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

const (
	// These bound the real text that an error quotes.
	maxQuotedLines     = 20
	maxQuotedLineBytes = 400
	maxQuotedPlaces    = 4
)

var errManyMatches = errors.New("old_text occurs more than once")

// replaceOnce replaces the only occurrence of old, and returns its line. LF and
// CRLF match each other; new lines end as the line that they join does.
// Its error quotes what it takes to write old correctly.
func replaceOnce(text, old, replacement string) (string, int, error) {
	plain := withLF(text)
	old = withLF(old)
	replacement = withLF(replacement)
	at := strings.Index(plain, old)
	switch {
	case old == replacement:
		return "", 0, errors.New("old_text and new_text are the same")
	case old == "" && text != "":
		return "", 0, errors.New("old_text is empty; quote the text next to the place")
	case at < 0:
		return "", 0, noMatch(plain, old, replacement)
	case old != "" && strings.Contains(plain[at+1:], old):
		return "", 0, manyMatches(plain, old)
	}
	start := advance(text, 0, at)
	end := advance(text, start, len(old))
	if endsInCRLF(text, start) {
		replacement = withCRLF(replacement)
	}
	return text[:start] + replacement + text[end:], lineAt(plain, at), nil
}

// replaceEvery is like replaceOnce for every occurrence of old. It returns the line of the first.
func replaceEvery(text, old, replacement string) (string, int, error) {
	plain := withLF(text)
	wanted := withLF(old)
	replacement = withLF(replacement)
	places := strings.Count(plain, wanted)
	switch {
	case places == 0 || wanted == "" || wanted == replacement:
		return replaceOnce(text, old, replacement)
	case len(text)+places*(len(replacement)-len(wanted)) > maxFileBytes:
		return "", 0, fmt.Errorf("old_text occurs %d times, and the file would pass the limit of %d bytes", places, maxFileBytes)
	}
	var out strings.Builder
	offset := 0
	// crlf is about the line that ends at lineEnd. It is worked out once, however many places the line has.
	crlf := false
	lineEnd := -1
	for between := range strings.SplitSeq(plain, wanted) {
		start := advance(text, offset, len(between))
		out.WriteString(text[offset:start])
		if start == len(text) {
			break
		}
		if start > lineEnd {
			crlf = endsInCRLF(text, start)
			lineEnd = start + len(firstLine(text[start:]))
		}
		if crlf {
			out.WriteString(withCRLF(replacement))
		} else {
			out.WriteString(replacement)
		}
		offset = advance(text, start, len(wanted))
	}
	return out.String(), lineAt(plain, strings.Index(plain, wanted)), nil
}

func withCRLF(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

// advance moves n bytes on from offset, counting CRLF as one.
func advance(text string, offset, n int) int {
	for range n {
		if strings.HasPrefix(text[offset:], "\r\n") {
			offset++
		}
		offset++
	}
	return offset
}

// endsInCRLF looks at the line that holds offset or, if that has no end, the one before.
func endsInCRLF(text string, offset int) bool {
	end := strings.LastIndexByte(text, '\n')
	if next := strings.IndexByte(text[offset:], '\n'); next >= 0 {
		end = offset + next
	}
	return end > 0 && text[end-1] == '\r'
}

func manyMatches(text, old string) error {
	var places []string
	for from := 0; len(places) < maxQuotedPlaces; {
		i := strings.Index(text[from:], old)
		if i < 0 {
			break
		}
		from += i + 1
		line := lineAt(text, from-1)
		first := max(line-2, 1)
		places = append(places, quoteLines(text, first, line-first+min(countLines(old), 3)+1, old))
	}
	return fmt.Errorf("%w; quote more of its surroundings. The first places are:\n%s", errManyMatches, strings.Join(places, "…\n"))
}

func noMatch(text, old, replacement string) error {
	why := "old_text does not occur in it"
	switch bare := withoutLineNumbers(old); {
	case bare != old && strings.Contains(text, bare):
		return errors.New("old_text has a number and a tab before each line, which are not in the file; leave them out of both texts")
	case strings.Contains(squeeze(text), squeeze(old)):
		why = "old_text differs from the file in spaces, tabs or line breaks"
	case strings.TrimSpace(replacement) != "" && strings.Count(text, replacement) == 1:
		why += fmt.Sprintf(", and new_text is already on line %d", lineAt(text, strings.Index(text, replacement)))
	}
	first, found := nearest(text, old)
	if !found {
		return fmt.Errorf("%s. Nothing in the file is like it; read the file again", why)
	}
	count := countLines(old)
	if count > maxQuotedLines {
		skipped := min(max(linesInCommon(fromLine(text, first), old)-2, 0), count-maxQuotedLines)
		first += skipped
		count = maxQuotedLines
	}
	above := min(first-1, 1)
	return fmt.Errorf("%s. The nearest text is this, with a number and a tab added to each line:\n%s",
		why, quoteLines(text, first-above, above+count+1, old))
}

func squeeze(s string) string { return strings.Join(strings.Fields(s), " ") }

// withoutLineNumbers undoes the numbering with which a model is shown a file.
func withoutLineNumbers(text string) string {
	var bare strings.Builder
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(strings.TrimLeft(line, "0123456789"), "\t"); ok && line[0] != '\t' {
			line = rest
		}
		bare.WriteString(line)
	}
	return bare.String()
}

// linesInCommon counts the lines with which both texts start.
func linesInCommon(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return strings.Count(a[:n], "\n")
}

// nearest returns the first line of the run of lines that is most like old. It
// slides a window of old's length down the text, and compares the runs of three
// bytes in both, so that its time is linear.
func nearest(text, old string) (first int, found bool) {
	// wanted counts how many more of each run the window would need.
	wanted := map[[3]byte]int{}
	oldSize := eachTriple(old, func(triple [3]byte) { wanted[triple]++ })
	var shared, windowSize, number int
	var best float64
	length := countLines(old)
	window := text
	for line := range strings.Lines(text) {
		windowSize += eachTriple(line, func(triple [3]byte) {
			if need, ok := wanted[triple]; ok {
				wanted[triple]--
				shared += min(max(need, 0), 1)
			}
		})
		if number++; number > length {
			var leaving string
			leaving, window, _ = strings.Cut(window, "\n")
			windowSize -= eachTriple(leaving, func(triple [3]byte) {
				if need, ok := wanted[triple]; ok {
					wanted[triple]++
					shared -= min(max(need+1, 0), 1)
				}
			})
		}
		// What else the window holds counts for little, as old may be a part of a line.
		score := float64(shared) / (float64(oldSize) + float64(windowSize)/4 + 1)
		if 3*shared >= oldSize && score > best {
			best = score
			first = max(number-length+1, 1)
		}
	}
	return first, best > 0
}

// eachTriple visits the runs of three bytes within each line, leaving out blanks, and counts them.
func eachTriple(text string, visit func([3]byte)) (count int) {
	var triple [3]byte
	for _, c := range []byte(text) {
		switch c {
		case ' ', '\t':
		case '\n':
			triple = [3]byte{}
		default:
			triple = [3]byte{triple[1], triple[2], c}
			visit(triple)
			count++
		}
	}
	return count
}

// quoteLines numbers some lines of text. Of a long line it keeps the part that is like old.
func quoteLines(text string, first, count int, old string) string {
	var kept strings.Builder
	for line := range strings.Lines(fromLine(text, first)) {
		if count--; count < 0 {
			break
		}
		kept.WriteString(partLike(strings.TrimSuffix(line, "\n"), old) + "\n")
	}
	return numberLines(kept.String(), first)
}

func partLike(line, old string) string {
	if len(line) <= maxQuotedLineBytes {
		return line
	}
	start := firstBytes(firstLine(strings.TrimLeftFunc(old, unicode.IsSpace)), maxQuotedLineBytes)
	for !strings.Contains(line, start) {
		start = start[:len(start)*3/4]
	}
	return linePart(line, max(strings.Index(line, start)-maxQuotedLineBytes/4, 0), maxQuotedLineBytes)
}

// linePart returns at most so many bytes of a line from an offset on, and marks each end that is cut.
func linePart(line string, offset, length int) string {
	before := firstBytes(line, offset)
	part := firstBytes(line[len(before):], length)
	if len(before)+len(part) < len(line) {
		part += "…"
	}
	if before != "" {
		part = "…" + part
	}
	return part
}
