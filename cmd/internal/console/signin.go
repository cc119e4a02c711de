package console

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"path"
)

// wantedSeconds is how long the console remembers the page that a browser wanted before it had the token.
const wantedSeconds = 600

// cookie returns one of the console's cookies. Browsers do not keep cookies
// apart by port, so two consoles need two names.
//
// It is SameSite=Lax so that a link from another site works. That is safe, because no GET request changes anything.
func cookie(r *http.Request, purpose, value string) *http.Cookie {
	name := "agt-" + purpose + "-" + (&url.URL{Host: r.Host}).Port()
	return &http.Cookie{Name: name, Value: value, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode}
}

func (c *Console) isSignedIn(r *http.Request) bool {
	sent, err := r.Cookie(cookie(r, "console", "").Name)
	return err == nil && equal(sent.Value, c.session)
}

// signIn exchanges the token for a cookie, and redirects to the page that the address names. If that
// is "/", it redirects to the page that the browser last asked for without being signed in.
func (c *Console) signIn(w http.ResponseWriter, r *http.Request) {
	to := r.URL.RequestURI()
	forget := cookie(r, "wanted", "")
	forget.MaxAge = -1
	wanted, err := r.Cookie(forget.Name)
	if err == nil && r.URL.Path == "/" {
		to, _ = url.QueryUnescape(wanted.Value) // a damaged cookie leads to "/"
	}
	http.SetCookie(w, forget)
	http.SetCookie(w, cookie(r, "console", c.session))
	http.Redirect(w, r, ownPage(to), http.StatusSeeOther)
}

// ownPage returns the path and query of an address, without a token. It never leads to another site.
func ownPage(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return "/"
	}
	query := parsed.Query()
	query.Del("token")
	return (&url.URL{Path: path.Clean("/" + parsed.Path), RawQuery: query.Encode()}).String()
}

func (c *Console) askForToken(w http.ResponseWriter, r *http.Request) {
	isPage := r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document"
	if isPage && r.URL.Path != "/" {
		wanted := cookie(r, "wanted", url.QueryEscape(ownPage(r.URL.RequestURI())))
		wanted.MaxAge = wantedSeconds
		http.SetCookie(w, wanted)
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(http.StatusUnauthorized)
	data := struct{ Refused bool }{r.Method == http.MethodPost}
	_ = c.templates["signin"].ExecuteTemplate(w, "signin", data) // this fails only if the browser has gone
}

// equal compares secrets in constant time.
func equal(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
