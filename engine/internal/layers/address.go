package layers

import (
	"io/fs"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/agt/agt/resources"
)

// address is where a repository is.
type address struct {
	// public is the form that is stored and shown.
	public string
	// forGit has the credentials that were given, and names a local repository by an absolute path.
	forGit string
	// secrets are those credentials, in each form that git might quote.
	secrets []string
}

// parseAddress accepts a URL, host:path or a local path. A relative path starts at root.
// It refuses an address that git would read as an option, or would hand to another program.
func parseAddress(text, root string) (address, error) {
	refuse := func(why string) (address, error) {
		// The address is not quoted, since it may hold a credential in a place where none is expected.
		return address{}, resources.CodeInvalid.Errorf("the repository's address %s", why).
			WithHint("give a URL such as https://example.com/team/agents.git or git@example.com:team/agents.git, or a folder")
	}
	scheme, _, isURL := strings.Cut(text, "://")
	beforeColon, afterColon, _ := strings.Cut(text, ":")
	switch {
	case text == "":
		return refuse("is empty")
	case text[0] == '-':
		return refuse(`begins with "-"`)
	case strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }):
		return refuse("has a control character")
	case isLocal(text):
		if filepath.IsAbs(text) {
			return address{public: text, forGit: text}, nil
		}
		return address{public: filepath.ToSlash(text), forGit: filepath.Join(root, text)}, nil
	case strings.HasPrefix(afterColon, ":") && !strings.Contains(beforeColon, "["):
		return refuse("names a remote helper, which is a program")
	case !isURL && strings.Contains(beforeColon, "@-"):
		return refuse(`has a host that begins with "-"`)
	case !isURL && !strings.Contains(beforeColon, "@") && hasUserBeforeHost(afterColon):
		return refuse("seems to have a password, and no https://")
	case !isURL:
		return address{public: text, forGit: text}, nil
	case !slices.Contains([]string{"https", "http", "ssh", "git", "file"}, scheme):
		return refuse("must begin with https://, http://, ssh://, git:// or file://")
	}
	parsed, err := url.Parse(text)
	switch {
	case err != nil:
		return refuse("is not a valid URL")
	case strings.ContainsAny(text, "?#"):
		return refuse(`has a "?" or "#" (a branch goes in --ref)`)
	case strings.HasPrefix(parsed.Host, "-") || strings.HasPrefix(parsed.User.Username(), "-"):
		return refuse(`has a host or user that begins with "-"`)
	}
	return withoutCredentials(text, parsed), nil
}

func hasUserBeforeHost(text string) bool {
	first, _, _ := strings.Cut(text, "/")
	return strings.Contains(first, "@")
}

// withoutCredentials returns an address whose public form has no credentials. An SSH
// address keeps its user name. An HTTP address does not, because there it is often a token.
func withoutCredentials(text string, parsed *url.URL) address {
	a := address{public: text, forGit: text}
	password, hasPassword := parsed.User.Password()
	if parsed.User == nil || parsed.Scheme == "ssh" && !hasPassword {
		return a
	}
	_, rest, _ := strings.Cut(text, "://")
	authority, _, _ := strings.Cut(rest, "/")
	written := authority[:strings.LastIndexByte(authority, '@')]
	public := *parsed
	public.User = nil
	if parsed.Scheme == "ssh" {
		public.User = url.User(parsed.User.Username())
		a.forGit = public.String() // ssh takes no password this way
	}
	a.public = public.String()
	if password == "" {
		password = parsed.User.Username()
	}
	a.secrets = slices.DeleteFunc([]string{written, password}, func(secret string) bool { return secret == "" })
	return a
}

// isLocal reports whether git takes an address for a path on this machine: it has no ":" before its first "/".
func isLocal(address string) bool {
	first, _, _ := strings.Cut(address, "/")
	return !strings.Contains(first, ":") || filepath.IsAbs(address)
}

// hide masks the address's credentials, and any others, in what git says.
func (a address) hide(text string) string {
	for _, secret := range a.secrets {
		text = strings.ReplaceAll(text, secret, "****")
	}
	return resources.Mask(text)
}

// checkRef refuses a ref that git would read as an option, a pattern or an expression.
func checkRef(ref string) error {
	isOdd := func(r rune) bool { return !unicode.IsGraphic(r) || strings.ContainsRune(` ~^:?*[\`, r) }
	hasBadStart := ref == "" || ref[0] == '-' || ref[0] == '+'
	isExpression := strings.Contains(ref, "..") || strings.Contains(ref, "@{")
	if hasBadStart || isExpression || strings.ContainsFunc(ref, isOdd) {
		return resources.CodeInvalid.Errorf("%q is not a ref", ref).WithHint("give a branch, a tag or a commit's whole hash")
	}
	return nil
}

// cleanFolder returns a folder of a repository in the form that git lists it.
func cleanFolder(dir string) (string, error) {
	clean := path.Clean(strings.ReplaceAll(dir, `\`, "/"))
	if !fs.ValidPath(clean) {
		return "", resources.CodeInvalid.Errorf("the path %q is not inside the repository", dir).
			WithHint("give the folder that holds agents/ and the rest, from the repository's top")
	}
	return clean, nil
}
