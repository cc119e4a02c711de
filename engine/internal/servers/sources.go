package servers

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agt/agt/engine/internal/program"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/layering/watch"
	"github.com/agt/agt/resources"
)

// sources are the files of the project that a server is made of.
type sources struct {
	project layering.Project
	// named are the absolute paths that its command line may name.
	named []string
	globs []string
}

func sourcesOf(server *resources.Server, project layering.Project) sources {
	return sources{project: project, named: program.OfServer(server, project.Root), globs: server.Watch}
}

// exist reports whether the server is developed in this project.
func (s sources) exist() bool {
	return len(s.globs) > 0 || slices.ContainsFunc(s.named, func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.Mode().IsRegular() && strings.HasPrefix(path, s.project.Root+string(filepath.Separator))
	})
}

func (s sources) include(file string) bool {
	matches := func(glob string) bool { return filepath.IsLocal(file) && watch.Matches(glob, file) }
	return slices.Contains(s.named, s.project.Abs(file)) || slices.ContainsFunc(s.globs, matches)
}

// IsSource reports whether a file of the project is one that a server is made of.
func IsSource(server *resources.Server, project layering.Project, file string) bool {
	return sourcesOf(server, project).include(file)
}

// Saves tells a person's saves from what servers write themselves, for
// someone who starts them after each save. It is safe for concurrent use.
type Saves struct {
	mu     sync.Mutex
	echoes echoes
}

// Running says that servers run from now on, or have ended.
func (s *Saves) Running(running bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.echoes.noteProcess(running)
}

// In returns those of an event's files that no server wrote.
func (s *Saves) In(event watch.Event) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	isEcho := func(file string) bool { return s.echoes.isEcho(event.Snapshot.Project.Abs(file)) }
	return slices.DeleteFunc(slices.Clone(event.Files), isEcho)
}

// maxEchoes is how many probes in a row a file may cause by changing while the server runs.
const maxEchoes = 4

// echoes finds the files that a server writes itself, such as a log that its
// command names. Probing again for each write of one would never end.
type echoes struct {
	// began and ended are those of the server's latest process. ended is zero while it runs.
	began, ended time.Time
	// counts says how many times in a row each file changed while the server ran.
	counts map[string]int
}

func (e *echoes) noteProcess(running bool) {
	if running {
		e.began = time.Now()
		e.ended = time.Time{}
	} else {
		e.ended = time.Now()
	}
}

// isEcho takes a change of a file, and reports whether it is the server's own doing.
func (e *echoes) isEcho(path string) bool {
	// A file's time comes from a clock that lags by a few milliseconds.
	const lag = 10 * time.Millisecond
	info, err := os.Stat(path)
	if err != nil || isCode(info) {
		return false
	}
	until := e.ended
	if until.IsZero() {
		until = e.began.Add(slowStart)
	}
	if info.ModTime().Before(e.began.Add(-lag)) || info.ModTime().After(until) {
		delete(e.counts, path)
		return false
	}
	if e.counts == nil {
		e.counts = map[string]int{}
	}
	e.counts[path]++
	return e.counts[path] > maxEchoes
}

func isCode(info os.FileInfo) bool {
	const extensions = ".js .mjs .cjs .jsx .ts .mts .cts .tsx .py .go .rs .rb .php .java .kt .cs .swift .lua .sh .ps1"
	isScript := info.Mode()&0o111 != 0 && info.Size() <= resources.MaxFileBytes
	return isScript || slices.Contains(strings.Fields(extensions), filepath.Ext(info.Name()))
}
