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
}

func redirect(to string) (page, error) { return page{redirect: to}, nil }

// layout is what the layout template gets.
type layout struct {
	page
	Project   string
	Notices   []string
	Approvals int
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
	case p.Code == "not_found":
		return http.StatusNotFound
	case p.Code == "conflict":
		return http.StatusConflict
	}
	return http.StatusUnprocessableEntity
}

func notFound(*http.Request) (page, error) {
	return page{}, &resources.Error{Code: "not_found", Message: "there is no such page"}
}

func (c *Console) serve(handle handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var p page
		err := r.ParseForm()
		if err == nil {
			p, err = handle(r)
		}
		if err != nil {
			p = page{template: "error", Title: "That did not work", Problem: c.problem(err)}
		}
		if p.redirect != "" {
			http.Redirect(w, r, p.redirect, http.StatusSeeOther)
			return
		}
		data := layout{page: p, Project: filepath.Base(c.engine.Snapshot().Project.Root)}
		if p.fragment == "" {
			approvals, _ := c.engine.Approvals().List(r.Context()) // its own page reports a failure
			data.Approvals = len(approvals)
		}
		if r.Header.Get("X-Background") == "" {
			data.Notices = c.takeNotices()
		}
		var html bytes.Buffer
		if err := c.templates[p.template].ExecuteTemplate(&html, cmp.Or(p.fragment, "layout"), data); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(p.Problem.status())
		_, _ = html.WriteTo(w) // the browser has gone
	})
}

// parseTemplates pairs each page's template with the shared ones, whose names begin with "shared-".
func parseTemplates() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(functions()).ParseFS(files, "templates/shared-*.html"))
	names, _ := fs.Glob(files, "templates/*.html")
	templates := map[string]*template.Template{}
	for _, file := range names {
		if name := strings.TrimSuffix(path.Base(file), ".html"); !strings.HasPrefix(name, "shared-") {
			templates[name] = template.Must(template.Must(shared.Clone()).ParseFS(files, file))
		}
	}
	return templates
}

// field returns a form's value with the line ends that it was typed with.
func field(r *http.Request, name string) string {
	return strings.ReplaceAll(r.FormValue(name), "\r\n", "\n")
}
