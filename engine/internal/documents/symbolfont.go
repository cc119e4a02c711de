package documents

import (
	"strconv"
	"strings"
)

// The font Symbol draws other characters in the place of ordinary ones: "m" as μ, for
// instance. Taken as they are stored, 5 μg would read as 5 mg, or as 5 g.

// Office often stores such a character at this offset, among those that Unicode leaves for private use.
const privateOffset = 0xF000

// unknownSymbol stands for a character whose meaning only its font knows.
const unknownSymbol = "[symbol]"

// inFont returns the characters that a font shows for text.
func inFont(font, text string) string {
	if font != "Symbol" {
		return text
	}
	var shown strings.Builder
	for _, r := range text {
		shown.WriteString(inSymbolFont(r))
	}
	return shown.String()
}

// privateInFont is like inFont for a font that is used only for the private characters of text.
func privateInFont(font, text string) string {
	var shown strings.Builder
	for _, r := range text {
		if isPrivateUse(r) {
			shown.WriteString(inFont(font, string(r)))
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

// insertedSymbol returns the character of Word's sym element.
func insertedSymbol(sym *element) string {
	code, err := strconv.ParseUint(sym.attr("char"), 16, 16)
	if err != nil || sym.attr("font") != "Symbol" {
		return unknownSymbol
	}
	return inSymbolFont(rune(code))
}

func isPrivateUse(r rune) bool { return privateOffset <= r && r <= privateOffset+0xFF }

func inSymbolFont(r rune) string {
	const (
		stored = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz\"$@\\^~" +
			"\xa2\xa3\xa5\xab\xac\xad\xae\xaf\xb0\xb1\xb2\xb3\xb4\xb6\xb7\xb8\xb9\xba\xbb\xd2\xd3\xd4\xd6\xd7\xde\xe5\xf2"
		shown = "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖαβχδεφγηιϕκλμνοπθρστυϖωξψζ∀∃≅∴⊥∼" +
			"′≤∞↔←↑→↓°±″≥×∂•÷≠≡≈®©™√⋅⇒∑∫"
	)
	if isPrivateUse(r) {
		r -= privateOffset
	}
	if r > 0xFF {
		return string(r)
	}
	if i := strings.IndexByte(stored, byte(r)); i >= 0 {
		return string([]rune(shown)[i])
	}
	if r >= 0x80 {
		return unknownSymbol
	}
	return string(r)
}
