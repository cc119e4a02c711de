package documents

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// numberFormat holds the parts of a cell's format that affect what its number means.
// Dates are written in one form whatever the author's country, and numbers are not rounded for display.
type numberFormat struct {
	date, clock, seconds, milliseconds bool
	// elapsed says that hours go on past 24.
	elapsed bool
	percent bool
	// positive and negative are the labels for numbers of each sign.
	positive, negative label
	// pattern is nil unless there is text among the digits.
	pattern *pattern
	// decimals is the least number of digits after the point.
	decimals int
	// digits is the width to which a code such as 00501 is filled with zeros.
	digits int
}

// label is the text around a number, such as a currency or a unit.
type label struct{ before, after string }

// pattern is the form of a code, such as a telephone number.
type pattern struct {
	label
	// between holds the text before each place for a digit. places holds "0" for each that is filled with a zero, or else "#".
	between []string
	places  string
}

func (f numberFormat) show(number float64, from1904 bool) string {
	const lastDay = 2958465 // the end of the year 9999
	switch {
	case (f.date || f.clock) && number >= 0 && number <= lastDay:
		return f.showTime(number, from1904)
	case f.pattern != nil && number >= 0 && isWhole(number):
		return f.pattern.fill(decimal(number))
	case number < 0:
		return "-" + f.labelled(-number, f.negative)
	}
	return f.labelled(number, f.positive)
}

func (f numberFormat) labelled(number float64, l label) string {
	if f.percent {
		return l.before + f.padded(number*100) + "%" + l.after
	}
	return l.before + f.padded(number) + l.after
}

// fill puts digits in their places from the right. The first place takes all that are left.
func (p *pattern) fill(digits string) string {
	pieces := []string{p.after}
	for i := len(p.places) - 1; i >= 0; i-- {
		start := max(len(digits)-1, 0)
		text := p.between[i]
		if i == 0 {
			start = 0
			text = p.before
		}
		digit := digits[start:]
		digits = digits[:start]
		if digit == "" && p.places[i] == '0' {
			digit = "0"
		}
		pieces = append(pieces, text+digit)
	}
	slices.Reverse(pieces)
	return strings.Join(pieces, "")
}

// padded writes a number with the zeros that the format asks for.
func (f numberFormat) padded(number float64) string {
	text := decimal(number)
	if strings.Contains(text, "e") {
		return text
	}
	whole, fraction, _ := strings.Cut(text, ".")
	whole = strings.Repeat("0", max(f.digits-len(whole), 0)) + whole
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
	milliseconds := int64(math.Round(days*day)) * 1000
	if f.milliseconds {
		milliseconds = int64(math.Round(days * day * 1000))
	}
	t := time.UnixMilli(start.UnixMilli() + milliseconds).UTC()
	minutes := ":04"
	switch {
	case f.milliseconds:
		minutes = ":04:05.000"
	case f.seconds || t.Second() != 0:
		minutes = ":04:05"
	}
	switch {
	case f.elapsed:
		return strconv.FormatInt(milliseconds/time.Hour.Milliseconds(), 10) + t.Format(minutes)
	case !f.date:
		return t.Format("15" + minutes)
	case f.clock:
		return t.Format(time.DateOnly + " 15" + minutes)
	}
	return t.Format(time.DateOnly)
}

// isWhole reports whether a number is whole, and small enough that all its digits are exact.
func isWhole(number float64) bool { return number == math.Trunc(number) && math.Abs(number) < 1<<53 }

// decimal keeps 15 digits, as Excel does, so that 0.1+0.2 is 0.3. A whole number keeps a 16th if that is exact.
func decimal(number float64) string {
	if isWhole(number) {
		return strconv.FormatInt(int64(number), 10)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'g', 15, 64), 64)
	if size := math.Abs(rounded); size != 0 && (size < 1e-9 || size >= 1e21) {
		return strconv.FormatFloat(rounded, 'g', -1, 64)
	}
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
