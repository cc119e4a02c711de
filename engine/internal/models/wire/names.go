package wire

import (
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agt/agt/engine/model"
)

const maxNameLength = 64

// names maps tool names to those that APIs accept, [A-Za-z0-9_-]{1,64}, and back.
type names struct{ wire, real map[string]string }

// newNames keeps a valid name, and writes "_" for other characters. A name
// that is then too long, or ambiguous, ends in a hash of the real one.
func newNames(tools []model.Tool) names {
	n := names{wire: map[string]string{}, real: map[string]string{}}
	claims := map[string]int{}
	for _, tool := range tools {
		claims[plain(tool.Name)]++
	}
	for _, tool := range tools {
		name := plain(tool.Name)
		if len(name) > maxNameLength || name != tool.Name && claims[name] > 1 {
			name = hashed(tool.Name, func(name string) bool { return claims[name] > 0 || n.real[name] != "" })
		}
		n.wire[tool.Name] = name
		n.real[name] = tool.Name
	}
	return n
}

// toWire returns the name that the API sees. A name that the model made up
// also gets a valid one, which differs from that of every real tool.
func (n names) toWire(real string) string {
	if name, ok := n.wire[real]; ok {
		return name
	}
	if name := plain(real); len(name) <= maxNameLength && n.real[name] == "" {
		return name
	}
	return hashed(real, func(name string) bool { return n.real[name] != "" })
}

// respellError replaces the real tool names in a call's error with those that the model knows.
func (n names) respellError(text, called string) string {
	if n.wire[called] == "" {
		return n.respellQuoted(text)
	}
	return n.respellSubject(text, called)
}

// respellQuoted replaces each tool name that is in quotes, as in the error for an unknown tool.
func (n names) respellQuoted(text string) string {
	var pairs []string
	for real, name := range n.wire {
		pairs = append(pairs, strconv.Quote(real), strconv.Quote(name))
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// respellSubject replaces the called tool's name, but only before the first colon.
// What follows may quote a file, and must not change.
func (n names) respellSubject(text, real string) string {
	opening, _, _ := strings.Cut(text, ":")
	words := strings.Split(opening, " ")
	i := slices.IndexFunc(words, func(word string) bool { return strings.TrimSuffix(word, ",") == real })
	if i < 0 {
		return text
	}
	words[i] = strings.Replace(words[i], real, n.toWire(real), 1)
	return strings.Join(words, " ") + text[len(opening):]
}

func (n names) toReal(name string) string {
	if real, ok := n.real[name]; ok {
		return real
	}
	return name
}

func plain(name string) string {
	if name == "" {
		return "_"
	}
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, name)
}

// hashed returns a name that ends in a hash and is not taken. Of a long name it keeps
// both ends, since the start names the server and the end names the tool.
func hashed(real string, taken func(string) bool) string {
	const head, tail = 22, 32
	stem := plain(real)
	if len(stem) > head+1+tail {
		stem = stem[:head] + "_" + stem[len(stem)-tail:]
	}
	for sum := sha256.Sum256([]byte(real)); ; sum = sha256.Sum256(sum[:]) {
		if name := fmt.Sprintf("%s_%x", stem, sum[:4]); !taken(name) {
			return name
		}
	}
}

// ShortID stands in for a call's id where a provider would refuse the id that
// another gave. It is nine letters and digits, which even Mistral takes.
func ShortID(id string) string {
	sum := sha256.Sum256([]byte(id))
	return base32.StdEncoding.EncodeToString(sum[:])[:9]
}

// PlainID returns id, or its [ShortID] if it has characters outside A-Za-z0-9_-.
func PlainID(id string) string {
	if plain(id) == id {
		return id
	}
	return ShortID(id)
}
