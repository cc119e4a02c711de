package resources

import (
	"slices"
	"strings"
)

// masked stands in for a credential.
const masked = "****"

// Mask hides what looks like a literal credential in text: a well-known kind
// of token, a password in a URL, or a value given to a name such as API_KEY.
// References such as ${TOKEN} stay.
func Mask(text string) string {
	return replaceCredentials("", text, func(_, _ string) string { return masked })
}

// replaceCredentials replaces each credential in text with what replace returns.
// If text is the value of a key, such as API_KEY, that is given too; else key is "".
// The label that replace gets is the name given to the credential, or "".
func replaceCredentials(key, text string, replace func(label, value string) string) string {
	if isSecretName(key) {
		start := afterScheme(text, 0)
		if value := text[start:]; isLiteral(value) {
			return text[:start] + replace(key, value)
		}
	}
	var out strings.Builder
	done := 0
	for i := 0; i < len(text); {
		end := spanOf(text, i, isTokenByte)
		if end == i {
			i++
			continue
		}
		label, from, to := credentialAt(text, i, end)
		i = max(end, to)
		if from < to {
			out.WriteString(text[done:from])
			out.WriteString(replace(label, text[from:to]))
			done = to
		}
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

// credentialAt returns the span of the credential that the word text[start:end]
// is or introduces. The span is empty if there is none.
func credentialAt(text string, start, end int) (label string, from, to int) {
	word, rest := text[start:end], text[end:]
	switch {
	case word[0] == '-' && isKnownToken(word[1:]): // as in ${VAR:-default}
		return "", start + 1, end
	case isKnownToken(word):
		isJWT := strings.HasPrefix(word, "eyJ") // its parts are separated by dots
		return "", start, spanOf(text, end, func(c byte) bool { return isTokenByte(c) || isJWT && c == '.' })
	case strings.HasPrefix(rest, "://"):
		from = end + len("://")
		authority := text[from:spanOf(text, from, func(c byte) bool { return isValueByte(c) && c != '/' })]
		colon := strings.IndexByte(authority, ':')
		at := strings.LastIndexByte(authority, '@')
		if 0 <= colon && colon+1 < at && !strings.Contains(authority[:at], "${") {
			return "password", from + colon + 1, from + at
		}
	case word == "Bearer" && strings.HasPrefix(rest, " "):
		from = end + 1
		to = spanOf(text, from, isValueByte)
		if token := text[from:to]; looksRandom(token) && isLiteral(token) {
			return "token", from, to
		}
	case rest != "" && strings.IndexByte(`"'=: `, rest[0]) >= 0 && isSecretName(word):
		from, to = assignedValue(text, end, word[0] == '-')
		return word, from, to
	}
	return "", 0, 0
}

// assignedValue returns the span of the literal given to a name or flag that
// ends at offset i.
func assignedValue(text string, i int, flag bool) (from, to int) {
	from = spanOf(text, i, func(c byte) bool { return strings.IndexByte(`"'=:, `, c) >= 0 })
	gap := text[i:from]
	if !flag && (!strings.ContainsAny(gap, "=:") || strings.Contains(gap, ",")) {
		return 0, 0
	}
	quote := gap[len(gap)-1]
	quoted := len(gap) > 1 && (quote == '"' || quote == '\'')
	from = afterScheme(text, from)
	if quoted {
		to = spanOf(text, from, func(c byte) bool { return c != quote && c != '\n' })
	} else {
		to = spanOf(text, from, isValueByte)
	}
	value := text[from:to]
	// A very long value is always taken for a credential. The caller then skips it,
	// where it would otherwise scan it again for each name inside it.
	if len(value) > 1024 || isLiteral(value) && (quoted || gap == "=" || looksRandom(value)) {
		return from, to
	}
	return 0, 0
}

// afterScheme skips the "Bearer " of an Authorization header.
func afterScheme(text string, i int) int {
	for _, scheme := range [...]string{"Bearer ", "Basic ", "Token "} {
		if end := i + len(scheme); end <= len(text) && strings.EqualFold(text[i:end], scheme) {
			return end
		}
	}
	return i
}

// spanOf returns the offset of the first byte, from i on, that in does not accept.
func spanOf(text string, i int, in func(byte) bool) int {
	for i < len(text) && in(text[i]) {
		i++
	}
	return i
}

func isTokenByte(c byte) bool { return isWord(rune(c)) || c == '-' }
func isValueByte(c byte) bool { return c > ' ' && strings.IndexByte(`"'&,;\`, c) < 0 }

func looksRandom(value string) bool {
	return len(value) >= 20 || len(value) >= 8 && strings.ContainsFunc(value, isDigit)
}

// isLiteral reports whether a value could be a secret itself. A reference, a path,
// a placeholder, a word such as "true" and the name of a variable could not.
func isLiteral(value string) bool {
	if len(value) < 4 || strings.IndexByte("$/.~<{[*-", value[0]) >= 0 || strings.Contains(value, "${") || strings.Contains(value, "://") {
		return false
	}
	if isVariableName(value) && strings.Contains(value, "_") && !strings.ContainsFunc(value, isLower) {
		return false
	}
	return !slices.Contains([]string{"true", "false", "none", "null", "oauth", "basic", "bearer"}, strings.ToLower(value))
}

// isKnownToken reports whether a word has the form of a well-known service's token.
func isKnownToken(word string) bool {
	if len(word) < 16 {
		return false
	}
	for _, prefix := range [...]string{
		"sk-", "sk_live_", "sk_test_", "rk_live_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-",
		"xoxb-", "xoxp-", "xoxa-", "xapp-", "AKIA", "AIza", "hf_", "npm_", "ntn_", "lin_api_", "gsk_", "tvly-", "sbp_", "eyJ",
	} {
		if tail, ok := strings.CutPrefix(word, prefix); ok {
			return strings.ContainsFunc(tail, func(r rune) bool { return isDigit(r) || isUpper(r) }) ||
				len(tail) >= 20 && !strings.Contains(tail, "_")
		}
	}
	return false
}

// isSecretName reports whether the name of a variable, header, flag or key
// suggests that it holds a credential.
func isSecretName(name string) bool {
	if len(name) < 4 || len(name) > maxNameLength {
		return false
	}
	lower := strings.ReplaceAll(strings.ToLower(name), "-", "_")
	for _, suffix := range [...]string{
		"token", "secret", "password", "passwd", "passphrase", "authorization", "cookie", "credential", "credentials", "_pat", "_pass", "_auth",
		"apikey", "api_key", "accesskey", "access_key", "secretkey", "secret_key", "privatekey", "private_key", "subscription_key",
	} {
		if strings.HasSuffix(lower, suffix) {
			return true
		}
	}
	return strings.HasSuffix(name, "_KEY")
}
