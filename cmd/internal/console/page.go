package console

import (
	"bytes"
	"cmp"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"path/filepath"
	"strings"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/resources"
)

// handler returns the page to show, or where to go next.
type handler func(*http.Request) (page, error)

// page is a template and its data, or else a redirect.
type page struct {
	// Section is the part of the navigation that the page is under.
	Section, Title string
	Data           any
	// Problem is what went wrong with the form that Data holds.
	Problem *problem

	template string
	// fragment, if set, names the one block to render, without the layout.
	fragment string
	redirect string
	// keepsDraft marks a redirect that refuses a form. Any other redirect accepts it, which deletes its draft.
	keepsDraft bool
}

func redirect(to string) (page, error) { return page{redirect: to}, nil }

// layout is what the layout template gets.
type layout struct {
	page
	// Project is the last part of Root.
	Project, Root string
	Notices       []string
	Approvals     int
	// Accepted has the receipts of the drafts that the browser may delete.
	Accepted []string
	// Refused says that the page answers a form. A form that succeeds is answered with a redirect instead.
	Refused bool
}

// section is a link in the navigation. Its page is at "/" + Name, and Key is its keyboard shortcut.
type section struct{ Name, Title, Key string }

// Sections returns the navigation.
func (layout) Sections() []section {
	return []section{
		{"resources", "Resources", "1"},
		{"runs", "Runs", "2"},
		{"approvals", "Approvals", "3"},
		{"queue", "Queue", "4"},
		{"changes", "Changes", "5"},
		{"tests", "Tests", "6"},
		{"memory", "Memory", "7"},
		{"usage", "Usage", "8"},
		{"search", "Search", "/"},
	}
}

// problem is an error as a page shows it.
type problem struct {
	resources.Error
	Diagnostics resources.Diagnostics
}

func (c *Console) problem(err error) *problem {
	if err == nil {
		return nil
	}
	f := render.Describe(err, c.engine.Redact)
	return &problem{f.Error, f.Diagnostics}
}

func (p *problem) status() int {
	switch {
	case p == nil:
		return http.StatusOK
	case resources.Code(p.Code) == resources.CodeNotFound:
		return http.StatusNotFound
	case resources.Code(p.Code) == resources.CodeConflict:
		return http.StatusConflict
	}
	return http.StatusUnprocessableEntity
}

func notFound(*http.Request) (page, error) {
	return page{}, resources.CodeNotFound.Errorf("there is no such page")
}

// serve turns a handler into an [http.Handler]. An error becomes the error page.
func (c *Console) serve(handle handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var p page
		err := r.ParseForm()
		if err == nil {
			p, err = c.finish(handle, r)
		}
		if err != nil {
			p = page{template: "error", Title: "That did not work", Problem: c.problem(err)}
		}
		if p.redirect != "" {
			http.Redirect(w, r, p.redirect, http.StatusSeeOther)
			return
		}
		c.writePage(w, r, p)
	})
}

func (c *Console) writePage(w http.ResponseWriter, r *http.Request, p page) {
	root := c.engine.Snapshot().Project.Root
	data := layout{
		page:     p,
		Project:  filepath.Base(root),
		Root:     root,
		Accepted: c.accepted(),
		Refused:  r.Method == http.MethodPost,
	}
	if p.fragment == "" {
		approvals, _ := c.engine.Approvals().List(r.Context()) // the Approvals page reports a failure
		data.Approvals = len(approvals)
	}
	// Notices are shown only once, so keep them for a page that the person will see.
	if !inBackground(r) && r.Context().Err() == nil {
		data.Notices = c.takeNotices()
	}
	var html bytes.Buffer
	if err := c.templates[p.template].ExecuteTemplate(&html, cmp.Or(p.fragment, "layout"), data); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(p.Problem.status())
	_, _ = html.WriteTo(w) // this fails only if the browser has gone
}

// parseTemplates pairs each page's template with the shared ones, whose names begin with "shared-".
func parseTemplates() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(functions()).ParseFS(files, "templates/shared-*.html"))
	names, _ := fs.Glob(files, "templates/*.html")
	templates := map[string]*template.Template{}
	for _, file := range names {
		name := strings.TrimSuffix(path.Base(file), ".html")
		if !strings.HasPrefix(name, "shared-") {
			templates[name] = template.Must(template.Must(shared.Clone()).ParseFS(files, file))
		}
	}
	return templates
}

// field returns a form's value with "\n" line ends. Browsers send "\r\n".
func field(r *http.Request, name string) string {
	return strings.ReplaceAll(r.FormValue(name), "\r\n", "\n")
}
