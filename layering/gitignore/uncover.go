package gitignore

import "slices"

// Uncovered compares two versions of one ignore file. It returns the patterns whose files
// may no longer be ignored, and the line of the last such pattern. These are the rules that
// were removed, and the exceptions ("!") that are new or were moved behind a rule.
func Uncovered(before, after Rules) (patterns []string, line int) {
	was, now := before.lastLines(), after.lastLines()
	for _, r := range before {
		if !r.negated && now[r.pattern] == 0 {
			patterns = append(patterns, r.text)
			line = r.line
		}
	}
	for _, exception := range after {
		// A rule is overtaken if it came after the exception, and now comes before it.
		overtaken := func(r rule) bool {
			return !r.negated && r.line > was[exception.pattern] && now[r.pattern] != 0 && now[r.pattern] < exception.line
		}
		if exception.negated && (was[exception.pattern] == 0 || slices.ContainsFunc(before, overtaken)) {
			patterns = append(patterns, exception.text)
			line = exception.line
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
