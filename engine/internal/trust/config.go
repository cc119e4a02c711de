package trust

import (
	"cmp"
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Endpoint is a provider's default address and standard key variable.
type Endpoint struct{ URL, KeyEnv string }

// StandardEndpoint returns the zero Endpoint for a provider that agt does not reach itself.
func StandardEndpoint(provider string) Endpoint {
	switch provider {
	case "openai":
		return Endpoint{"https://api.openai.com/v1", "OPENAI_API_KEY"}
	case "anthropic":
		return Endpoint{"https://api.anthropic.com", "ANTHROPIC_API_KEY"}
	case "ollama":
		return Endpoint{URL: "http://127.0.0.1:11434"}
	}
	return Endpoint{}
}

// unusual describes a use of a provider that is not at its default address or
// on loopback, with no key or its standard one.
func unusual(what, provider, baseURL, keyEnv string) []string {
	standard := StandardEndpoint(provider)
	address, err := url.Parse(baseURL)
	usualPlace := baseURL == "" || strings.TrimSuffix(baseURL, "/") == standard.URL || (err == nil && isLoopback(address.Hostname()))
	if usualPlace && (keyEnv == "" || keyEnv == standard.KeyEnv) {
		return nil
	}
	if keyEnv != "" {
		what += " and $" + keyEnv
	}
	return []string{"sends " + what + " to " + cmp.Or(baseURL, standard.URL, "provider "+provider)}
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || (err == nil && ip.IsLoopback())
}

// Model is needed to call the model.
func Model(alias string, m *resources.Model) *Item {
	what := unusual("conversations", m.Provider, m.BaseURL, m.APIKeyEnv)
	return newItem("model/"+alias, m.Origin.Layer, m.Origin.At(), what, m.Provider, m.BaseURL, m.APIKeyEnv)
}

// Embedding is needed to call the embedding provider.
func Embedding(s *layering.Snapshot) *Item {
	e := s.Config.Embedding
	if e.Provider == "disabled" {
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

// setBy finds the first of a table's keys that the project layer sets.
func setBy(s *layering.Snapshot, table string, keys ...string) (resources.Layer, resources.Position) {
	for _, key := range keys {
		if layer, at := s.Config.At(table, key); layer == resources.LayerProject {
			return layer, at
		}
	}
	return "", resources.Position{}
}

// Source is needed to index a source that [IsInside] rejects, and for the
// symbolic links of any other to lead out of the project.
func Source(s *layering.Snapshot, name string) *Item {
	c := s.Config.Connectors[name]
	root := c.Root
	var what []string
	if c.Type == "git" {
		what = append(what, "fetches and indexes "+c.URL)
	} else if root = realPath(s.Project.Abs(c.Root)); !IsInside(s, c) {
		what = append(what, "indexes "+root+", outside the project")
	}
	if c.FollowSymlinks {
		what = append(what, "follows symbolic links, also out of the project")
	}
	return newItem("source/"+name, c.Origin.Layer, c.Origin.At(), what, c.URL, root, c.FollowSymlinks)
}

// IsInside reports whether a connector reads a folder of the project.
func IsInside(s *layering.Snapshot, c *resources.Connector) bool {
	_, ok := within(s.Project.Root, realPath(s.Project.Abs(c.Root)))
	return ok && c.Type == "filesystem"
}
