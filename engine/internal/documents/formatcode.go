package documents

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// builtInFormat returns a format code for one of Excel's built-in formats, which files name only by
// number. The code is not Excel's own, but has the same meaning. It is "" for a plain number.
func builtInFormat(id int) string {
	switch {
	case id == 9, id == 10:
		return "0%"
	case id >= 14 && id <= 17, id >= 27 && id <= 31, id == 36, id >= 50 && id <= 58:
		return "y-m-d"
	case id >= 18 && id <= 21, id >= 32 && id <= 35, id == 45:
		return "h:mm"
	case id == 47:
		return "mm:ss.0"
	case id == 22:
		return "y-m-d h:mm"
	case id == 46:
		return "[h]:mm:ss"
	}
	return ""
}

// parseNumberFormat reads a format code. Its first section is for positive numbers, and its second for negative ones.
func parseNumberFormat(code string) numberFormat {
	// Excel allows 255 characters. Any number of cells may share a code, so a longer one is not read.
	const maxBytes = 255 * utf8.UTFMax
	if len(code) > maxBytes {
		return numberFormat{}
	}
	first, rest := cutSection(code)
	second, _ := cutSection(rest)
	symbols := strings.ReplaceAll(first.symbols, "am/pm", "")

	f := numberFormat{elapsed: first.elapsed}
	f.seconds = strings.Contains(symbols, "s")
	f.clock = f.elapsed || f.seconds || strings.Contains(symbols, "h")
	f.milliseconds = f.clock && strings.Contains(symbols, ".0")
	f.date = strings.ContainsAny(symbols, "yd") || !f.clock && strings.Contains(symbols, "m")
	if f.date || f.clock {
		return f
	}
	f.percent = strings.Contains(symbols, "%")
	_, fraction, _ := strings.Cut(symbols, ".")
	f.decimals = len(fraction) - len(strings.TrimLeft(fraction, "0"))
	if first.isPattern() {
		f.pattern = &pattern{first.label(), first.between, symbols}
		return f
	}
	if strings.Trim(symbols, "0") == "" {
		f.digits = len(symbols)
	}
	f.positive = first.label()
	f.negative = f.positive
	if len(second.between) > 0 && !first.conditional {
		f.negative = second.label().withoutSign()
	}
	return f
}

// section is one section of a format code.
type section struct {
	// symbols holds the characters that mean something, in lower case.
	symbols string
	// between holds the text that is shown before each place for a digit, and after the text that follows the last place.
	between []string
	after   string
	// currency holds only the currency, on the side of the number where it stands.
	currency label
	elapsed  bool
	// conditional says that the section is only for some numbers, as with "[>1000]".
	conditional bool
}

// cutSection reads the first section of a code, and returns the code that follows it.
func cutSection(code string) (s section, rest string) {
	const general = "general"
	for code != "" && code[0] != ';' {
		first := firstCharacter(code)
		rest = code[len(first):]
		var inside string
		switch {
		case first == `"`:
			inside, rest, _ = strings.Cut(rest, `"`)
			s.addText(inside)
		case first == "[":
			inside, rest, _ = strings.Cut(rest, "]")
			s.addBracket(inside)
		case first == `\`:
			inside = firstCharacter(rest)
			rest = rest[len(inside):]
			s.addText(inside)
		case first == "_", first == "*":
			// The next character only says how to fill the cell's width.
			rest = rest[len(firstCharacter(rest)):]
		case len(code) >= len(general) && strings.EqualFold(code[:len(general)], general):
			rest = code[len(general):]
			s.addPlace("#")
		case strings.Contains("0#?", first):
			s.addPlace(first)
		case strings.Contains(".,%@/", first), len(first) == 1 && isAlphanumeric(rune(first[0])):
			s.symbols += strings.ToLower(first)
		default:
			s.addText(first)
		}
		code = rest
	}
	return s, strings.TrimPrefix(code, ";")
}

func (s *section) addPlace(symbol string) {
	s.symbols += symbol
	s.between = append(s.between, s.after)
	s.after = ""
}

func (s *section) addText(text string) {
	s.after += text
	for _, r := range text {
		if unicode.Is(unicode.Sc, r) {
			s.setCurrency(string(r))
		}
	}
}

func (s *section) addBracket(inside string) {
	switch {
	case strings.HasPrefix(inside, "$"):
		currency, _, _ := strings.Cut(inside[1:], "-")
		s.after += currency
		s.setCurrency(currency)
	case strings.ContainsAny(inside, "<=>"):
		s.conditional = true
	case inside != "" && strings.Trim(strings.ToLower(inside), "hms") == "":
		s.elapsed = true
	}
}

func (s *section) setCurrency(currency string) {
	if len(s.between) == 0 {
		s.currency = label{before: currency}
	} else {
		s.currency = label{after: " " + currency}
	}
}

// isPattern reports whether the section is for a code with text among its digits, such as "000-00-0000".
func (s *section) isPattern() bool {
	if s.conditional || s.symbols == "" || strings.Trim(s.symbols, "0#") != "" {
		return false
	}
	inner := strings.Join(s.between[1:], "")
	if strings.Contains(s.symbols, "#") {
		// In "# ##0", the space only separates thousands.
		inner = strings.TrimSpace(inner)
	}
	return inner != ""
}

// label returns the text around the number. It keeps only the currency where the rest might be untrue:
// if the section is only for some numbers, or if it shows them in thousands, as `0,"k"` does.
func (s *section) label() label {
	whole, _, _ := strings.Cut(s.symbols, ".")
	isScaled := strings.HasSuffix(whole, ",") || strings.HasSuffix(s.symbols, ",")
	if isScaled || s.conditional || len(s.between) == 0 {
		return s.currency
	}
	// A dash after a price stands for "no cents", and would read as a minus sign.
	return label{before: strings.TrimLeft(s.between[0], " "), after: strings.TrimRight(s.after, " ,-")}
}

// withoutSign removes the minus sign or the brackets with which a format marks a negative number.
func (l label) withoutSign() label {
	if strings.Contains(l.before, "(") {
		l.after = strings.Replace(l.after, ")", "", 1)
	}
	l.before = strings.NewReplacer("(", "", "-", "", "−", "").Replace(l.before)
	l.before = strings.TrimLeft(l.before, " ")
	return l
}
