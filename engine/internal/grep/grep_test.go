package grep

import (
	"context"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// agreeWithRegexp checks that a query finds just the lines that package regexp does.
func agreeWithRegexp(t *testing.T, query, text string, options Options) {
	pattern, err := Compile(query, options)
	if err != nil {
		return
	}
	if !options.Regex {
		query = regexp.QuoteMeta(query)
	}
	if options.IgnoreCase {
		query = "(?i)" + query
	}
	reference, err := regexp.Compile(query)
	if err != nil {
		return
	}
	var got, want []string
	for line := range strings.Lines(text) {
		bare := strings.TrimSuffix(strings.TrimSuffix(line, "\r\n"), "\n")
		if reference.MatchString(bare) {
			want = append(want, strings.TrimSuffix(line, "\n"))
		}
	}
	for line := range pattern.NewScanner(context.Background()).Lines([]byte(text)) {
		got = append(got, text[line.Start:line.End])
	}
	if !slices.Equal(got, want) {
		t.Errorf("%q finds %.200q, want %.200q", query, got, want)
	}
}

func FuzzLines(f *testing.F) {
	const text = "func Open(name string)\r\n\nKelvin \u212aelvin ſtop\nÉté été\xff\n\tfoo_bar(12)\r\r\nlast"
	for _, query := range []string{
		"Open", "open", "kelvin", "stop", "été", "(12)", "\ufffd", ".", "^", "^$", `\)$`, `\r$`, "t$", `\bfoo\b`, `\Bbar`,
		`func \w+\(`, "Open|last|x*y", "(na|st)+[mr]", `\d{2}`, `(bar){0,2}`, `\Alast\z`, `[^a-z]+$`, `string\)\s`,
	} {
		for flags := range 4 {
			f.Add(query, text, flags&1 != 0, flags&2 != 0)
		}
	}
	f.Fuzz(func(t *testing.T, query, text string, regex, ignoreCase bool) {
		agreeWithRegexp(t, query, text, Options{Regex: regex, IgnoreCase: ignoreCase})
	})
}

func TestMoreStatesThanTheCacheHolds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	for range 400 {
		for range 100 {
			text.WriteByte("ae"[random.IntN(2)])
		}
		text.WriteByte('\n')
	}
	agreeWithRegexp(t, `a[ae]{20}$`, text.String(), Options{Regex: true})
}

func TestRefusedQueries(t *testing.T) {
	for query, because := range map[string]string{
		`a\nb`:                            "line break",
		`f(`:                              "missing closing )",
		strings.Repeat(`[ab]{1000}x`, 11): "repeats too much",
	} {
		if _, err := Compile(query, Options{Regex: true}); err == nil || !strings.Contains(err.Error(), because) {
			t.Errorf("%q: %v", query, err)
		}
	}
}
