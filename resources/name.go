package resources

import (
	"errors"
	"fmt"
	"strings"
)

const maxNameLength = 128

// ValidName reports why a resource cannot have this name. A valid name is safe
// as a file name and in a URL.
func ValidName(name string) error {
	switch {
	case name == "":
		return errors.New("a name cannot be empty")
	case len(name) > maxNameLength:
		return fmt.Errorf("a name can have at most %d characters", maxNameLength)
	case strings.ContainsFunc(name, func(r rune) bool { return !isWord(r) && r != '-' && r != '.' }):
		return fmt.Errorf(`%q is not a valid name: use only a-z, A-Z, 0-9, "-", "_" and "."`, name)
	case name[0] == '-' || name[0] == '.' || name[len(name)-1] == '.':
		return fmt.Errorf(`%q is not a valid name: it cannot start with "-" or ".", or end with "."`, name)
	}
	return nil
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }
func isUpper(r rune) bool { return 'A' <= r && r <= 'Z' }
func isLower(r rune) bool { return 'a' <= r && r <= 'z' }
func isWord(r rune) bool  { return isLower(r) || isUpper(r) || isDigit(r) || r == '_' }

func isVariableName(s string) bool {
	return s != "" && !isDigit(rune(s[0])) && !strings.ContainsFunc(s, func(r rune) bool { return !isWord(r) })
}
