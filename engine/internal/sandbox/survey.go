package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agt/agt/layering/gitignore"
)

const ignoreFile = ".gitignore"

// findings are the absolute paths in a project that a sandbox treats apart.
type findings struct {
	// private holds credentials, sockets, and folders that cannot be listed and so may hold either.
	private []string
	// reserved holds everything named .git, .ctx or .gitignore.
	reserved []string
	// firstSeen says, for each folder with a .gitignore, when a survey first met it.
	firstSeen map[string]time.Time
	began     time.Time
}

// tree remembers a project's folders, so that a survey lists only those that have changed.
type tree struct {
	mu  sync.Mutex
	top *folder
}

type folder struct {
	path      string
	firstSeen time.Time
	// ignored folders are listed, but those below them are not: they are the bulk of most projects.
	ignored bool
	// changed is the folder's change time when it was listed. It is zero if the listing cannot be relied on.
	changed time.Time
	rules   gitignore.Rules

	// hasRules says that it holds a .gitignore or a .git.
	hasRules          bool
	private, reserved []string
	children          []*folder
}

// survey returns what the project holds now. It costs one stat for each folder that has not changed.
func (t *tree) survey(root string, getenv func(string) string) *findings {
	t.mu.Lock()
	defer t.mu.Unlock()
	found := &findings{firstSeen: map[string]time.Time{}, began: time.Now()}
	if t.top == nil {
		t.top = &folder{path: root, firstSeen: found.began}
	}
	t.top.hasRules = true
	t.top.visit(gitignore.Inherited(root, getenv), false, found)
	return found
}

func (f *folder) visit(inherited gitignore.Rules, rulesChanged bool, found *findings) {
	changed := changeTime(f.path)
	stale := rulesChanged || f.changed.IsZero() || !changed.Equal(f.changed)
	if !f.ignored && (stale || f.hasRules) {
		rules := inherited.Enter(f.path, f.path)
		rulesChanged = !slices.Equal(rules, f.rules)
		f.rules = rules
	}
	if stale || rulesChanged {
		f.list(found.began)
		// A change within one tick of the file system's clock leaves the same time.
		f.changed = time.Time{}
		if time.Since(changed) > tick(changed) {
			f.changed = changed
		}
	}
	found.private = append(found.private, f.private...)
	found.reserved = append(found.reserved, f.reserved...)
	if f.hasRules {
		found.firstSeen[f.path] = f.firstSeen
	}
	for _, child := range f.children {
		child.visit(f.rules, rulesChanged, found)
	}
}

// tick bounds the step of the clock that gave a file's time.
func tick(t time.Time) time.Duration {
	if t.Nanosecond() == 0 {
		return 3 * time.Second
	}
	return 100 * time.Millisecond
}

func (f *folder) list(now time.Time) {
	known := map[string]*folder{}
	for _, child := range f.children {
		known[child.path] = child
	}
	*f = folder{path: f.path, firstSeen: f.firstSeen, ignored: f.ignored, rules: f.rules}
	entries, err := os.ReadDir(f.path)
	if err != nil {
		f.private = []string{f.path}
		return
	}
	for _, entry := range entries {
		name := entry.Name()
		isReserved := name == ".git" || name == ".ctx" || name == ignoreFile && !f.ignored
		isSecret := looksSecret(name, entry.IsDir())
		isChannel := entry.Type()&(fs.ModeSocket|fs.ModeNamedPipe) != 0
		if !isReserved && !isSecret && !isChannel && !entry.IsDir() {
			continue
		}
		path := filepath.Join(f.path, name)
		ignored := f.ignored || f.rules.Ignores(path, entry.IsDir())
		switch {
		case isReserved:
			f.hasRules = true
			f.reserved = append(f.reserved, path)
		case isChannel, isSecret && ignored:
			f.private = append(f.private, path)
		case entry.IsDir() && !f.ignored:
			child := known[path]
			if child == nil || child.ignored != ignored {
				child = &folder{path: path, firstSeen: now, ignored: ignored}
			}
			f.children = append(f.children, child)
		}
	}
}

// looksSecret reports whether a name is one under which credentials are usually kept.
func looksSecret(name string, isDir bool) bool {
	name = strings.ToLower(name)
	if isDir {
		switch strings.TrimPrefix(name, ".") {
		case "secret", "secrets", "credentials", "keys", "certs":
			return true
		}
		return slices.Contains([]string{".ssh", ".aws", ".azure", ".gcloud", ".gnupg", ".kube", ".docker"}, name)
	}
	switch filepath.Ext(name) {
	case ".env", ".envrc", ".pem", ".key", ".p8", ".p12", ".pfx", ".jks", ".keystore", ".tfvars", ".tfstate", ".token",
		".netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".secret", ".secrets", ".kubeconfig":
		return true
	case ".example", ".sample", ".template", ".dist", ".js", ".mjs", ".cjs", ".ts", ".map", ".go", ".rs", ".pyc", ".o", ".class":
		return false
	}
	for _, start := range []string{".env.", ".env-", ".env_", ".envrc.", ".dev.vars", "id_rsa", "id_ecdsa", "id_ed25519", "token."} {
		if strings.HasPrefix(name, start) {
			return true
		}
	}
	for _, word := range []string{"secret", "credential", "password", "service-account", "service_account", "serviceaccount"} {
		if strings.Contains(name, word) {
			return true
		}
	}
	return name == "token" || name == "kubeconfig" || name == "auth.json" || name == ".mcp.json"
}
