package resources

import (
	"encoding/binary"
	"flag"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"
)

// savedForms are the ways in which editors and shells save the same text.
var savedForms = map[string]func(string) []byte{
	"plain":         func(s string) []byte { return []byte(s) },
	"BOM":           func(s string) []byte { return []byte("\ufeff" + s) },
	"CRLF":          func(s string) []byte { return []byte(crlf(s)) },
	"UTF-16BE":      func(s string) []byte { return utf16Bytes(s, binary.BigEndian) },
	"UTF-16LE CRLF": func(s string) []byte { return utf16Bytes(crlf(s), binary.LittleEndian) },
}

func crlf(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }

func utf16Bytes(s string, order binary.AppendByteOrder) (data []byte) {
	for _, unit := range utf16.Encode([]rune("\ufeff" + s)) {
		data = order.AppendUint16(data, unit)
	}
	return data
}

// checkSeeded checks a property on the same cases every time, unless -rapid.seed is given.
func checkSeeded(t *testing.T, cases int, property func(*rapid.T)) {
	t.Helper()
	for name, value := range map[string]string{"rapid.checks": strconv.Itoa(cases), "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

func sourceOf(file, text string) Source {
	return Source{File: file, Layer: LayerProject, Data: []byte(text)}
}

// report writes each diagnostic as "line:column severity: message (hint)".
func report(diags Diagnostics) string {
	var lines []string
	for _, d := range diags {
		line := fmt.Sprintf("%d:%d %s: %s", d.Line, d.Column, d.Severity, d.Message)
		if d.Hint != "" {
			line += " (" + d.Hint + ")"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
