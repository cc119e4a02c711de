package resources

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agt/agt/resources/internal/tree"
)

// DecodeText returns the text of a file saved as UTF-8, or as UTF-16 with a
// byte-order mark. The mark is dropped and CRLF becomes LF.
func DecodeText(data []byte) (string, error) {
	text, err := decode(data)
	if syntax, ok := errors.AsType[*tree.SyntaxError](err); ok {
		return "", fmt.Errorf("line %d: %w", 1+strings.Count(text[:syntax.Offset], "\n"), err)
	}
	return strings.ReplaceAll(text, "\r\n", "\n"), err
}

// decode is like [DecodeText], but keeps line ends. With a [*tree.SyntaxError] it
// still returns the text, which the error's offset points into.
func decode(data []byte) (string, error) {
	// No byte-order mark starts with an ASCII character, so most files are spared a copy.
	if len(data) > 0 && data[0] >= utf8.RuneSelf {
		var err error
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
		if err != nil {
			return "", err
		}
	}
	text := string(data)
	if utf8.ValidString(text) && !strings.Contains(text, "\x00") {
		return text, nil
	}
	offset := strings.IndexFunc(text, func(r rune) bool { return r == 0 || r == utf8.RuneError })
	return text, &tree.SyntaxError{Offset: offset, Message: "the file is not UTF-8 text; save it as UTF-8"}
}
