package gitignore

import "slices"

// Uncovered returns the patterns whose files may no longer be ignored once one
// file's rules change from before to after, and the line of the last: rules
// that went, and exceptions that are new or now come after a rule.
func Uncovered(before, after Rules) (patterns []string, line int) {
	was, now := before.lastLines(), after.lastLines()
	for _, r := range before {
		if !r.negated && now[r.pattern] == 0 {
			patterns, line = append(patterns, r.text), r.line
		}
	}
	for _, exception := range after {
		overtaken := func(r rule) bool {
			return !r.negated && r.line > was[exception.pattern] && now[r.pattern] != 0 && now[r.pattern] < exception.line
		}
		if exception.negated && (was[exception.pattern] == 0 || slices.ContainsFunc(before, overtaken)) {
			patterns, line = append(patterns, exception.text), exception.line
		}
	}
	return patterns, line
}

func (rs Rules) lastLines() map[pattern]int {
	lines := make(map[pattern]int, len(rs))
	for _, r := range rs {
		lines[r.pattern] = r.line
	}
	return lines
}
