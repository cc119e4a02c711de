package sandbox

import (
	"fmt"
	"regexp"
	"strings"
)

// seatbeltBase lets a program run and use its own processes, and nothing more.
const seatbeltBase = `(version 1)
(deny default)
(allow process-fork process-exec)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow ipc-posix-sem)
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read-metadata)
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
`

// seatbeltProfile words a view for macOS's sandbox-exec, where the last rule that matches wins.
// self is agt's own program. It is built on every system, so that every system tests it.
func seatbeltProfile(v *view, self string, proxyPort int) string {
	var profile strings.Builder
	rule := func(format string, args ...any) { fmt.Fprintf(&profile, format+"\n", args...) }
	profile.WriteString(seatbeltBase)
	for _, path := range v.paths() {
		switch v.access[path] {
		case readWrite:
			rule("(allow file-read* file-write* (subpath %s))", quoted(path))
			rule("(deny file-write-unlink (literal %s))", quoted(path))
		case readOnly:
			rule("(allow file-read* (subpath %s))", quoted(path))
			rule("(deny file-write* (subpath %s))", quoted(path))
		case hidden:
			rule("(deny file-read-data file-read-xattr file-write* (subpath %s))", quoted(path))
		}
	}
	// Unlike a mount, a rule also holds for what does not exist yet.
	reserved := "^" + regexp.QuoteMeta(v.root) + `/(.*/)?\.([gG][iI][tT]|[cC][tT][xX])(/|$)`
	rule("(deny file-write* (regex %s))", quoted(reserved))
	rule("(allow file-read* file-write* (subpath %s))", quoted(v.home))
	rule("(allow file-read* (literal %s))", quoted(self))
	rule(`(allow network-outbound (remote tcp "localhost:%d"))`, proxyPort)
	return profile.String()
}

// quoted writes a string of the profile's language, which is Scheme.
func quoted(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}
