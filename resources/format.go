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

// checkFormat says what keeps text from having a format that the schemas name.
// The problem is empty if nothing does.
func checkFormat(format, text string) (problem, hint string) {
	switch format {
	case "name":
		if err := ValidName(text); err != nil {
			return err.Error(), ""
		}
	case "variable":
		if name := strings.Trim(text, "${}"); name != text && isVariableName(name) {
			return "give only the name of the environment variable", didYouMean(name)
		} else if !isVariableName(text) {
			return "this is not the name of an environment variable", "name the variable that holds the value, such as MY_API_KEY"
		}
	case "env-key":
		if text == "" || strings.ContainsAny(text, "=\x00") {
			return fmt.Sprintf("%q cannot be the name of an environment variable", text), ""
		}
	case "header":
		if text == "" || strings.ContainsFunc(text, func(r rune) bool { return !isWord(r) && !strings.ContainsRune("!#$%&'*+-.^`|~", r) }) {
			return fmt.Sprintf("%q is not a valid header name", text), ""
		}
	case "line":
		if strings.ContainsAny(text, "\r\n\x00") {
			return "the value cannot hold a line break", ""
		}
	case "glob":
		if strings.HasPrefix(text, "!") {
			return fmt.Sprintf(`%q would match only names that begin with "!"`, text), "a glob cannot be negated: put it in the list that excludes, or write \\! for such a name"
		}
		if strings.HasPrefix(text, "/") {
			return fmt.Sprintf("%q would match nothing", text), `globs are relative: leave out the first "/"`
		}
		if separatesWithBackslash(text) {
			return fmt.Sprintf("%q has a backslash, which in a glob separates nothing", text), `separate folders with "/", on Windows too`
		}
		if text == "" || !doublestar.ValidatePattern(text) {
			return fmt.Sprintf("%q is not a valid glob", text), `close every [ and {, and separate folders with "/"`
		}
	case "url":
		return checkURL(text)
	case "url-template":
		if !strings.HasPrefix(text, "${") { // else nothing is known before it is expanded
			sample, _ := Expand(text, func(string) (string, bool) { return "1", true })
			return checkURL(sample)
		}
	case "host":
		if text == "" || strings.ContainsAny(text, "/ @") {
			return fmt.Sprintf("%q is not a host name", text), `leave out the scheme and path, as in "api.example.com"`
		}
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

// separatesWithBackslash reports whether a glob has a backslash that escapes nothing a name would hold.
func separatesWithBackslash(glob string) bool {
	escapes := strings.NewReplacer(`\\`, "", `\!`, "", `\[`, "", `\]`, "", `\{`, "", `\}`, "", `\,`, "", `\?`, "")
	return strings.Contains(escapes.Replace(glob), `\`)
}
