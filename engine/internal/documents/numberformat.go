package documents

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// numberFormat holds the parts of a cell's format that affect what its number means.
// Dates are written in one form whatever the author's country, and numbers are not rounded for display.
type numberFormat struct {
	date, clock, seconds bool
	// elapsed says that hours go on past 24.
	elapsed bool
	percent bool
	// currency is a symbol such as "€". It follows the number unless currencyFirst is set.
	currency      string
	currencyFirst bool
	// decimals is the least number of digits after the point.
	decimals int
	// digits is the width to which a code such as 00501 is filled with zeros.
	digits int
}

// builtInFormat returns a format code for one of Excel's built-in formats, which files name only by
// number. The code is not Excel's own, but has the same meaning. It is "" for a plain number.
func builtInFormat(id int) string {
	switch {
	case id == 9, id == 10:
		return "0%"
	case id >= 14 && id <= 17, id >= 27 && id <= 31, id == 36, id >= 50 && id <= 58:
		return "y-m-d"
	case id >= 18 && id <= 21, id >= 32 && id <= 35, id == 45, id == 47:
		return "h:mm"
	case id == 22:
		return "y-m-d h:mm"
	case id == 46:
		return "[h]:mm:ss"
	}
	return ""
}

func parseNumberFormat(code string) numberFormat {
	var f numberFormat
	symbols, literals, brackets := splitFormat(code)
	for _, bracket := range brackets {
		if symbol, ok := strings.CutPrefix(bracket, "$"); ok {
			f.currency, _, _ = strings.Cut(symbol, "-")
		} else if bracket != "" && strings.Trim(strings.ToLower(bracket), "hms") == "" {
			f.elapsed = true
		}
	}
	for _, r := range symbols + literals {
		if unicode.Is(unicode.Sc, r) {
			f.currency = string(r)
		}
	}
	if before, _, found := strings.Cut(code, f.currency); found {
		f.currencyFirst = !strings.ContainsAny(before, "0#")
	}
	_, fraction, _ := strings.Cut(symbols, ".")
	f.decimals = len(fraction) - len(strings.TrimLeft(fraction, "0"))
	symbols = strings.NewReplacer("general", "", "am/pm", "").Replace(strings.ToLower(symbols))
	f.seconds = strings.Contains(symbols, "s")
	f.clock = f.elapsed || f.seconds || strings.Contains(symbols, "h")
	f.date = strings.ContainsAny(symbols, "yd") || !f.clock && strings.Contains(symbols, "m")
	f.percent = strings.Contains(symbols, "%")
	if strings.Trim(symbols, "0") == "" {
		f.digits = len(symbols)
	}
	return f
}

// splitFormat sorts the first section of a format code, which is for positive numbers, into
// the symbols that mean something, the text that is only shown, and what stands in brackets.
func splitFormat(code string) (symbols, literals string, brackets []string) {
	for rest := []rune(code); len(rest) > 0 && rest[0] != ';'; {
		first := rest[0]
		rest = rest[1:]
		switch first {
		case '"':
			quoted, after, _ := strings.Cut(string(rest), `"`)
			literals += quoted
			rest = []rune(after)
		case '[':
			inside, after, _ := strings.Cut(string(rest), "]")
			brackets = append(brackets, inside)
			rest = []rune(after)
		case '\\', '_', '*':
			n := min(len(rest), 1)
			literals += string(rest[:n])
			rest = rest[n:]
		default:
			symbols += string(first)
		}
	}
	return symbols, literals, brackets
}

func (f numberFormat) show(number float64, from1904 bool) string {
	const lastDay = 2958465 // the end of the year 9999
	switch {
	case (f.date || f.clock) && number >= 0 && number <= lastDay:
		return f.showTime(number, from1904)
	case f.percent:
		return f.padded(number*100) + "%"
	case f.currency == "":
		return f.padded(number)
	case f.currencyFirst && number < 0:
		return "-" + f.currency + f.padded(-number)
	case f.currencyFirst:
		return f.currency + f.padded(number)
	}
	return f.padded(number) + " " + f.currency
}

// padded writes a number with the zeros that the format asks for.
func (f numberFormat) padded(number float64) string {
	text := decimal(number)
	if strings.Contains(text, "e") {
		return text
	}
	whole, fraction, _ := strings.Cut(text, ".")
	if number >= 0 {
		whole = strings.Repeat("0", max(f.digits-len(whole), 0)) + whole
	}
	fraction += strings.Repeat("0", max(f.decimals-len(fraction), 0))
	return strings.TrimSuffix(whole+"."+fraction, ".")
}

// showTime shows a number of days since the workbook's first date.
func (f numberFormat) showTime(days float64, from1904 bool) string {
	const day = 24 * 60 * 60
	start := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		start = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	} else if days < 60 {
		// Excel counts a 29 February 1900, which there never was.
		start = start.AddDate(0, 0, 1)
	}
	seconds := int64(math.Round(days * day))
	t := time.Unix(start.Unix()+seconds, 0).UTC()
	minutes := ":04"
	if f.seconds || t.Second() != 0 {
		minutes = ":04:05"
	}
	switch {
	case f.elapsed:
		return strconv.FormatInt(seconds/3600, 10) + t.Format(minutes)
	case !f.date:
		return t.Format("15" + minutes)
	case f.clock:
		return t.Format(time.DateOnly + " 15" + minutes)
	}
	return t.Format(time.DateOnly)
}

// decimal keeps 15 digits, as Excel does, so that 0.1+0.2 is 0.3.
func decimal(number float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'g', 15, 64), 64)
	if size := math.Abs(rounded); size != 0 && (size < 1e-9 || size >= 1e21) {
		return strconv.FormatFloat(rounded, 'g', -1, 64)
	}
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
