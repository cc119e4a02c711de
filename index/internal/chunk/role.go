package chunk

import (
	"path"
	"strings"
)

// Role tells the substance of a project from what stands around it, and repeats its words.
type Role uint8

// The roles of chunks.
const (
	Main Role = iota
	Test
	Example
	Vendored
	Generated
	Changelog
	Roles // how many there are
)

// String returns the name that users see, which is empty for Main.
func (r Role) String() string {
	return [Roles]string{"", "test", "example", "vendored", "generated", "changelog"}[r]
}

// roleOf goes by the names that projects conventionally give their files and folders.
// Most say something of code only: a page in "spec" or "examples" is prose like any other.
func roleOf(name, text string) Role {
	isCode := IsCode(name)
	for folder := range strings.SplitSeq(strings.ToLower(path.Dir(name)), "/") {
		switch strings.Trim(folder, "_") {
		case "vendor", "node_modules", "third_party", "site-packages":
			if isCode {
				return Vendored
			}
		case "testdata", "fixtures", "snapshots":
			return Test
		case "test", "tests", "spec", "specs", "mocks", "e2e", "bench", "benches", "benchmarks":
			if isCode {
				return Test
			}
		case "examples", "samples", "demo", "demos":
			if isCode {
				return Example
			}
		}
	}
	base := strings.TrimSuffix(path.Base(name), path.Ext(name))
	head := text[:min(len(text), maxHeader)]
	switch {
	case !isCode && strings.EqualFold(base, "changelog"):
		return Changelog
	case !isCode:
		return Main
	case isTestName(base):
		return Test
	case strings.HasSuffix(base, ".min"), strings.Contains(head, "DO NOT EDIT"), strings.Contains(head, "@generated"):
		return Generated
	}
	return Main
}

func isTestName(base string) bool {
	for _, suffix := range []string{"_test", "_tests", "_unittest", "_spec", ".test", ".spec", "Test", "Tests"} {
		if strings.HasSuffix(base, suffix) {
			return true
		}
	}
	return strings.HasPrefix(base, "test_") || strings.HasPrefix(base, "test-") || base == "tests" || base == "conftest"
}

// Name returns what a file is called, without its extension. A file such as index.js, which
// stands for its folder, takes the folder's name unless it only passes on others' definitions.
func Name(file string, chunks []Chunk) string {
	base := strings.TrimSuffix(path.Base(file), path.Ext(file))
	switch base {
	case "index", "mod", "__init__", "init":
		for _, c := range chunks {
			if path.Dir(file) != "." && (c.Symbol != "" || !IsCode(file)) {
				return path.Base(path.Dir(file))
			}
		}
	}
	return base
}
