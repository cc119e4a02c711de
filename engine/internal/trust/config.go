package trust

import (
	"cmp"
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/digest"
	"github.com/agt/agt/engine/internal/models/provider"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// unusual describes a use of a provider, unless the use is an ordinary one: at the default address or
// on loopback, with no key or with the standard one.
func unusual(what, name, baseURL, keyEnv string) []string {
	standard := provider.Named(name)
	address, err := url.Parse(baseURL)
	usualPlace := baseURL == "" || strings.TrimSuffix(baseURL, "/") == standard.URL || (err == nil && isLoopback(address.Hostname()))
	if usualPlace && (keyEnv == "" || keyEnv == standard.KeyEnv) {
		return nil
	}
	if keyEnv != "" {
		what += " and $" + keyEnv
	}
	return []string{"sends " + what + " to " + cmp.Or(baseURL, standard.URL, "provider "+name)}
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || (err == nil && ip.IsLoopback())
}

// Embedding is needed to call the embedding provider.
func Embedding(s *layering.Snapshot) *Item {
	e := s.Config.Embedding
	if e.Provider == "disabled" || e.Provider == "local" {
		return nil
	}
	layer, at := setBy(s, "embedding", "base_url", "api_key_env", "provider")
	return newItem("config/embedding", layer, at, unusual("indexed text", e.Provider, e.BaseURL, e.APIKeyEnv), e.Provider, e.BaseURL, e.APIKeyEnv)
}

// Database is needed to open the journal.
func Database(s *layering.Snapshot) *Item {
	db := s.Config.DB
	if db.URLEnv != "" {
		layer, at := setBy(s, "db", "url_env", "project")
		return newItem("config/db", layer, at, []string{"keeps runs in the database at $" + db.URLEnv + ", as project " + db.Project}, db.URLEnv, db.Project)
	}
	path := realPath(s.Project.Abs(db.Path))
	if rel, ok := within(s.Project.Root, path); ok && !slices.Contains(strings.Split(strings.ToLower(filepath.ToSlash(rel)), "/"), ".git") {
		return nil
	}
	layer, at := setBy(s, "db", "path")
	return newItem("config/db", layer, at, []string{"keeps runs in " + path}, path)
}

// Listener is needed to serve as the [server] table says.
func Listener(s *layering.Snapshot) *Item {
	listener := s.Config.Server
	var what, keys []string
	if address, err := url.Parse("//" + listener.Bind); err != nil || !isLoopback(address.Hostname()) {
		what, keys = append(what, "listens on "+listener.Bind), append(keys, "bind")
	}
	if listener.TokenEnv != "" {
		what, keys = append(what, "lets in whoever knows $"+listener.TokenEnv), append(keys, "token_env")
	}
	layer, at := setBy(s, "server", keys...)
	return newItem("config/server", layer, at, what, listener.Bind, listener.TokenEnv)
}

// setBy finds the first of a table's keys that a layer above the global one sets.
// If there is none, the values are the host's or the defaults, and count as global.
func setBy(s *layering.Snapshot, table string, keys ...string) (resources.Layer, resources.Position) {
	for _, key := range keys {
		if layer, at := s.Config.At(table, key); layer != "" && layer != resources.LayerGlobal {
			return layer, at
		}
	}
	return resources.LayerGlobal, resources.Position{}
}

// Source is needed to index a source that [IsOrdinary] rejects, and for the
// symbolic links of any other to lead out of the project.
func Source(s *layering.Snapshot, name string) *Item {
	c := s.Config.Connectors[name]
	switch c.Type {
	case "s3":
		what := []string{"reads and indexes " + c.Address() + ", with your AWS credentials"}
		return newItem("source/"+name, c.Origin.Layer, c.Origin.At(), what, c.Bucket, c.Folder(), c.Region, c.EndpointURL)
	case "script":
		return privilegedScript("source/"+name, c.Origin, c.Script, c.AllowHosts, c.AllowEnv)
	}
	root := c.Root
	var what []string
	if c.Type == "git" {
		what = append(what, "fetches and indexes "+c.URL)
	} else if root = realPath(s.Project.Abs(c.Root)); !isInside(s, c) {
		what = append(what, "indexes "+root+", outside the project")
	}
	if c.FollowSymlinks {
		what = append(what, "follows symbolic links, also out of the project")
	}
	if !c.RespectGitignore {
		what = append(what, "indexes files that git ignores, such as .env")
	}
	covered := withAdded([]any{c.URL, root, c.FollowSymlinks}, digest.Fields{"ignored_files": !c.RespectGitignore})
	return newItem("source/"+name, c.Origin.Layer, c.Origin.At(), what, covered...)
}

// IsOrdinary reports whether a connector reads a folder of the project, less what git ignores.
func IsOrdinary(s *layering.Snapshot, c *resources.Connector) bool {
	return c.RespectGitignore && isInside(s, c)
}

func isInside(s *layering.Snapshot, c *resources.Connector) bool {
	_, ok := within(s.Project.Root, realPath(s.Project.Abs(c.Root)))
	return ok && c.Type == "filesystem"
}
