package console

import (
	"io/fs"
	"net/http"
	"strings"

	"github.com/agt/agt/cmd/internal/web"
)

const (
	maxBodyBytes = 8 << 20

	contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// guard lets in only the browser that was given the token, and takes forms only from the console's own pages.
func (c *Console) guard(next http.Handler) http.Handler {
	next = http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(next, maxBodyBytes))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")

		switch {
		case !web.IsLoopback(r.Host):
			http.Error(w, "The console answers only at a loopback address.", http.StatusForbidden)
		case equal(r.URL.Query().Get("token"), c.token):
			c.signIn(w, r)
		case isStatic(r) || c.isSignedIn(r):
			next.ServeHTTP(w, r)
		default:
			c.askForToken(w, r)
		}
	})
}

// isStatic reports whether a request is for a style or a script. These say
// nothing of the project, and the page that asks for the token needs them.
func isStatic(r *http.Request) bool {
	name, ok := strings.CutPrefix(r.URL.EscapedPath(), "/static/")
	if !ok || r.Method != http.MethodGet {
		return false
	}
	_, err := fs.Stat(files, "static/"+name)
	return err == nil
}
