package wire

import (
	"crypto/sha256"
	"fmt"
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
		n.wire[tool.Name], n.real[name] = name, tool.Name
	}
	return n
}

// toWire also gives a valid name, no other tool's, to one that the model made up.
func (n names) toWire(real string) string {
	if name, ok := n.wire[real]; ok {
		return name
	}
	if name := plain(real); len(name) <= maxNameLength && n.real[name] == "" {
		return name
	}
	return hashed(real, func(name string) bool { return n.real[name] != "" })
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

// hashed keeps both ends of a long name: the server's and the tool's.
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
