package proc

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// baseNames are the variables that programs need to find their files, their
// locale and the network. docs/mcp.md lists them.
const baseNames = " PATH HOME USER LOGNAME SHELL TERM TMPDIR TMP TEMP TZ LANG LANGUAGE" +
	" HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY" +
	" SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE" +
	" APPDATA LOCALAPPDATA USERPROFILE USERNAME HOMEDRIVE HOMEPATH SYSTEMROOT SYSTEMDRIVE WINDIR" +
	" COMSPEC PATHEXT PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PROCESSOR_ARCHITECTURE "

// BaseEnv returns the entries of environ that every child gets. API keys and
// tokens are not among them.
func BaseEnv(environ []string) []string {
	base := []string{}
	for _, entry := range environ {
		name, _, _ := strings.Cut(entry, "=")
		name = strings.ToUpper(name)
		if strings.Contains(baseNames, " "+name+" ") || strings.HasPrefix(name, "LC_") || strings.HasPrefix(name, "XDG_") {
			base = append(base, entry)
		}
	}
	return base
}

// LookupEnv is os.LookupEnv over environ, whose later entries win.
func LookupEnv(environ []string, name string) (string, bool) {
	for _, entry := range slices.Backward(environ) {
		key, value, _ := strings.Cut(entry, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}

// LookPath returns the absolute path of the program that Start would run.
// Relative entries of PATH are skipped, so that a bare name never means a
// file of the working directory.
func LookPath(name, dir string, env []string) (string, error) {
	if filepath.Base(name) != name {
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		abs, err := filepath.Abs(name)
		if err != nil {
			return "", err
		}
		return exec.LookPath(abs)
	}
	list, _ := LookupEnv(env, "PATH")
	for _, folder := range filepath.SplitList(list) {
		if !filepath.IsAbs(folder) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return path, nil
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}
