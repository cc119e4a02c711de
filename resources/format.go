package resources

import (
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// checkFormat checks text against a "format" of the schemas. The problem is empty if text is valid.
func checkFormat(format, text string) (problem, hint string) {
	switch format {
	case "name":
		if err := ValidName(text); err != nil {
			return err.Error(), ""
		}
	case "variable":
		if name := strings.Trim(text, "${}"); name != text && isVariableName(name) {
			return "give only the name of the environment variable", didYouMean(name)
		}
		if !isVariableName(text) {
			return "this is not the name of an environment variable", "name the variable that holds the value, such as MY_API_KEY"
		}
	case "env-key":
		if text == "" || strings.ContainsAny(text, "=\x00") {
			return fmt.Sprintf("%q cannot be the name of an environment variable", text), ""
		}
	case "header":
		isForbidden := func(r rune) bool { return !isWord(r) && !strings.ContainsRune("!#$%&'*+-.^`|~", r) }
		if text == "" || strings.ContainsFunc(text, isForbidden) {
			return fmt.Sprintf("%q is not a valid header name", text), ""
		}
	case "line":
		if strings.ContainsAny(text, "\r\n\x00") {
			return "the value cannot hold a line break", ""
		}
	case "glob":
		return checkGlob(text)
	case "url":
		return checkURL(text)
	case "url-template":
		// A URL that starts with a variable cannot be checked until it is expanded.
		if !strings.HasPrefix(text, "${") {
			sample, _ := Expand(text, func(string) (string, bool) { return "1", true })
			return checkURL(sample)
		}
	case "loopback-url":
		if !isLoopbackURL(text) {
			return "this is not an http address on this machine with a port", `write it as "http://localhost:8080/callback"`
		}
	case "host":
		if text == "" || strings.ContainsAny(text, "/ @") {
			return fmt.Sprintf("%q is not a host name", text), `leave out the scheme and path, as in "api.example.com"`
		}
	case "host-rule":
		return checkHostRule(text)
	case "sandbox-path":
		return checkSandboxPath(text)
	case "writable-path":
		return checkWritablePath(text)
	case "address":
		_, port, _ := net.SplitHostPort(text)
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			return fmt.Sprintf("%q is not an address with a port", text), `write it as "127.0.0.1:7331"`
		}
	case "cron":
		if _, err := parseCron(text); err != nil {
			return err.Error(), `the five fields are minute, hour, day of month, month and day of week, as in "0 9 * * 1-5"`
		}
	case "timezone":
		if _, err := time.LoadLocation(text); err != nil || text == "" || text == "Local" {
			return fmt.Sprintf("unknown time zone %q", text), `use an IANA name, such as "Europe/Berlin" or "UTC"`
		}
	}
	return "", ""
}

func checkGlob(text string) (problem, hint string) {
	switch {
	case strings.HasPrefix(text, "!"):
		return fmt.Sprintf(`%q would match only names that begin with "!"`, text),
			"a glob cannot be negated: put it in the list that excludes, or write \\! for such a name"
	case strings.HasPrefix(text, "/"):
		return fmt.Sprintf("%q would match nothing", text), `globs are relative: leave out the first "/"`
	case separatesWithBackslash(text):
		return fmt.Sprintf("%q has a backslash, which in a glob separates nothing", text), `separate folders with "/", on Windows too`
	case text == "" || !doublestar.ValidatePattern(text):
		return fmt.Sprintf("%q is not a valid glob", text), `close every [ and {, and separate folders with "/"`
	}
	return "", ""
}

func checkURL(text string) (problem, hint string) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return "this is not an absolute http or https URL", `write it as "https://example.com/path"`
	case u.User != nil:
		return "a URL must not contain a user name or password", "name an environment variable that holds the credential"
	}
	return "", ""
}

func isLoopbackURL(text string) bool {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" || u.User != nil {
		return false
	}
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	return err == nil && port > 0 && (u.Hostname() == "localhost" || u.Hostname() == "127.0.0.1")
}

// separatesWithBackslash reports whether a glob seems to use a backslash between folders,
// as Windows does, and not to escape a special character.
func separatesWithBackslash(glob string) bool {
	escapes := strings.NewReplacer(`\\`, "", `\!`, "", `\[`, "", `\]`, "", `\{`, "", `\}`, "", `\,`, "", `\?`, "")
	return strings.Contains(escapes.Replace(glob), `\`)
}
