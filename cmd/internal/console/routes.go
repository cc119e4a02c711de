package console

import "net/http"

// Handler returns the routes.
func (c *Console) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", http.RedirectHandler("/resources", http.StatusSeeOther))
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
	mux.HandleFunc("GET /pulse", c.pulse)
	mux.HandleFunc("POST /drafts/screen", c.screenDraft)
	for pattern, handle := range c.pages() {
		mux.Handle(pattern, c.serve(handle))
	}
	return c.guard(mux)
}

// pages has the handler of each page and form.
func (c *Console) pages() map[string]handler {
	const resource, layer = "/resources/{kind}/{name...}", "/resources/layer/{name}"
	return map[string]handler{
		"GET /resources":            c.listResources,
		"GET /resources/new/{kind}": c.newResource,
		"GET " + resource:           c.showResource,
		"GET /override" + resource:  c.newOverride,
		"POST /resources/check":     c.checkResource,
		"POST /resources/redraw":    c.redrawEditor,
		"POST /resources/switch":    c.switchView,
		"POST /resources/save":      c.saveResource,
		"GET /delete" + resource:    c.confirmDeletion,
		"POST /delete" + resource:   c.deleteResource,

		"GET /resources/new/layer": c.newLayer,
		"GET " + layer:             c.showLayer,
		"POST /layers":             c.addLayer,
		"POST /layers/{name}":      c.updateLayer,
		"GET /delete" + layer:      c.deleteLayer,
		"POST /delete" + layer:     c.deleteLayer,

		"GET /servers/{name...}": c.showServer,
		"POST /servers/probe":    c.probeServer,
		"POST /servers/attach":   c.attachServer,
		"POST /servers/try":      c.tryServer,

		"GET /trust":         c.showTrust,
		"POST /trust":        c.grantTrust,
		"POST /trust/revoke": c.revokeTrust,

		"GET /changes":                      c.showChanges,
		"POST /changes":                     c.commit,
		"POST /discard" + resource:          c.discard,
		"GET /history":                      c.showHistory,
		"GET /history/{commit}" + resource:  c.showEarlier,
		"POST /history/{commit}" + resource: c.restoreEarlier,
		"POST /restore/trash":               c.restoreTrashed,

		"GET /runs":                      c.listRuns,
		"POST /runs":                     c.startRun,
		"GET /runs/{id}":                 c.showRun,
		"POST /runs/{id}/cancel":         c.cancelRun,
		"POST /runs/{id}/resume":         c.resumeRun,
		"POST /runs/{id}/resolve":        c.resolveCall,
		"POST /runs/{id}/reply":          c.replyToRun,
		"POST /runs/{id}/undo":           c.undoRun,
		"POST /runs/{id}/record":         c.recordRun,
		"POST /runs/{id}/ask/{question}": c.answerServer,

		"GET /approvals":             c.listApprovals,
		"POST /approvals/{id}":       c.decide,
		"GET /queue":                 c.showQueue,
		"POST /schedules/{name}/run": c.runSchedule,
		"GET /tests":                 c.listTests,
		"POST /tests":                c.runTests,
		"GET /memory":                c.listNotes,
		"POST /memory/{id}/delete":   c.deleteNote,
		"GET /usage":                 c.showUsage,
		"GET /search":                c.search,
		"GET /document":              c.showDocument,
		"/":                          notFound,
	}
}
