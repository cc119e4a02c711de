package mcpclient

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/agt/agt/engine/internal/secret"
	"github.com/agt/agt/resources"
)

// shortestSecret keeps values such as "1" and "true" from being masked everywhere.
const shortestSecret = 6

// secrets keeps what agt gave a server out of what it quotes from it.
type secrets struct {
	tell func(string)

	mu    sync.Mutex
	masks map[string]string
}

// credential masks a value here, and tells the host to do so everywhere.
func (s *secrets) credential(value string) {
	if value = strings.TrimSpace(value); s.add(value, "****") && s.tell != nil {
		s.tell(value)
	}
}

// variable masks a value that may or may not be secret, in messages only.
func (s *secrets) variable(name, value string) { s.add(value, "${"+name+"}") }

func (s *secrets) add(value, mask string) bool {
	if len(value) < shortestSecret {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.masks == nil {
		s.masks = map[string]string{}
	}
	fresh := s.masks[value] != mask
	s.masks[value] = mask
	quoted := string(encode(value)) // as it stands in a traced message
	s.masks[quoted[1:len(quoted)-1]] = mask
	return fresh
}

var colorCodes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`) })

// clean returns a server's text without secrets or terminal controls.
func (s *secrets) clean(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var pairs []string
	for _, value := range slices.SortedFunc(maps.Keys(s.masks), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, value, s.masks[value])
	}
	text = strings.NewReplacer(pairs...).Replace(colorCodes().ReplaceAllString(text, ""))
	return resources.Mask(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text))
}

// line is clean, on one short line.
func (s *secrets) line(text string) string {
	return shorten(strings.Join(strings.Fields(s.clean(text)), " "))
}

func shorten(line string) string {
	const limit = 300
	if runes := []rune(line); len(runes) > limit {
		return string(runes[:limit*2/3]) + " … " + string(runes[len(runes)-limit/3:])
	}
	return line
}

// namesCredential reports whether a variable, flag or header is named like one that holds a secret.
func namesCredential(name string) bool {
	if secret.NamesLookupKey(name) {
		return false
	}
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
	suffixes := []string{"key", "token", "secret", "password", "passwd", "credential", "credentials", "authorization", "cookie"}
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"auth", "pass", "pat", "dsn"}, word) ||
			slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(word, suffix) })
	})
}
