package authority

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// The covers functions report whether outer certainly matches all that inner
// does. In doubt they say no, which makes a change count as widening.

// uncovered returns the items that no item of by covers.
func uncovered(items, by []string, covers func(outer, inner string) bool) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool {
		return !slices.ContainsFunc(alternatives(item), func(inner string) bool {
			return !slices.ContainsFunc(by, func(outer string) bool { return outer == item || covers(outer, inner) })
		})
	})
}

func equal(a, b string) bool { return a == b }

// maxAlternatives bounds the expansion of braces.
const maxAlternatives = 64

// alternatives expands the braces of a glob, where that is simple.
func alternatives(glob string) []string {
	end := strings.IndexByte(glob, '}')
	start := strings.LastIndexByte(glob[:max(end, 0)], '{')
	if start < 0 || strings.ContainsAny(glob, `\[`) || strings.Count(glob, "{") > 6 {
		return []string{glob}
	}
	var all []string
	for choice := range strings.SplitSeq(glob[start+1:end], ",") {
		if all = append(all, alternatives(glob[:start]+choice+glob[end+1:])...); len(all) > maxAlternatives {
			return []string{glob}
		}
	}
	return all
}

func literal(glob string) bool { return !strings.ContainsAny(glob, `*?[{\`) }

// coversPath is for a binding's paths, where an entry that does not end in "*"
// also stands for all that lies below what it matches.
func coversPath(outer, inner string) bool {
	whole := func(entry string) string {
		if entry = path.Clean(entry); strings.HasSuffix(entry, "*") {
			return entry
		}
		return path.Join(entry, "**")
	}
	return coversGlob(whole(outer), whole(inner))
}

func coversGlob(outer, inner string) bool {
	if outer == inner {
		return true
	}
	if strings.Contains(outer, "**/**") || strings.Contains(inner, "{") || slices.Contains(strings.Split(inner, "/"), "..") {
		return false
	}
	return slices.ContainsFunc(alternatives(outer), func(outer string) bool {
		return coversSegments(strings.Split(outer, "/"), strings.Split(inner, "/"))
	})
}

// coversSegments compares two globs that are split at their slashes. It takes outer's segments in
// turn, and notes which prefixes of inner they cover so far.
func coversSegments(outer, inner []string) bool {
	covered := make([]bool, len(inner)+1)
	covered[0] = true
	for _, segment := range outer {
		next := make([]bool, len(covered))
		for i := range next {
			if segment == "**" {
				next[i] = covered[i] || i > 0 && next[i-1]
			} else {
				next[i] = i > 0 && covered[i-1] && inner[i-1] != "**" && coversName(segment, inner[i-1])
			}
		}
		covered = next
	}
	return covered[len(inner)]
}

// coversName is for one name, with no slash.
func coversName(outer, inner string) bool {
	if outer == inner || outer == "*" {
		return true
	}
	if literal(inner) {
		return doublestar.MatchUnvalidated(outer, inner)
	}
	prefix, suffix, starred := strings.Cut(outer, "*")
	return starred && literal(prefix+suffix) && !strings.ContainsAny(inner, `[{\`) &&
		strings.HasPrefix(inner, prefix) && strings.HasSuffix(inner[len(prefix):], suffix)
}

// within reports whether the folder inner is outer or lies in it.
func within(inner, outer string) bool {
	inner, outer = path.Clean(inner), path.Clean(outer)
	rest, ok := strings.CutPrefix(inner, outer+"/")
	if outer == "." {
		rest, ok = inner, !path.IsAbs(inner) && !strings.ContainsAny(inner, `~$:\`)
	}
	return inner == outer || ok && rest != ".." && !strings.HasPrefix(rest, "../")
}
