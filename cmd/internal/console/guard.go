package console

import (
	"crypto/subtle"
	"net/http"
	"net/url"

	"github.com/agt/agt/cmd/internal/web"
)

const (
	maxBodyBytes = 8 << 20

	contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// guard lets in only the browser that was given the token, on its own pages.
func (c *Console) guard(next http.Handler) http.Handler {
	next = http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(next, maxBodyBytes))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")

		// Cookies are not kept apart by port, so two consoles need two names.
		name := "agt-console-" + (&url.URL{Host: r.Host}).Port()
		cookie, err := r.Cookie(name)
		switch {
		case !web.IsLoopback(r.Host):
			http.Error(w, "The console answers only at a loopback address.", http.StatusForbidden)
		case equal(r.URL.Query().Get("token"), c.token):
			http.SetCookie(w, &http.Cookie{Name: name, Value: c.session, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode})
			http.Redirect(w, r, "/resources", http.StatusSeeOther)
		case err != nil || !equal(cookie.Value, c.session):
			http.Error(w, "Open the address that `agt console` printed. Its token changes at each start.", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func equal(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
