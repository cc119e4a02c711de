// Package changes records what a run does to the project's files, shows it, and takes it back.
//
// A [Recorder] looks at the files before and after each call that has side
// effects, and adds the difference to the run's [Log] as one step. The contents
// are in the store of package kept. What happens between calls is in no step,
// and so is not the run's.
package changes

import (
	"io/fs"
	"path/filepath"

	"github.com/agt/agt/engine/internal/kept"
	"github.com/agt/agt/layering"
)

// Host is what recording takes from the program around it.
type Host struct {
	// Project has the data folder in which logs and copies are kept.
	Project layering.Project
	Environ []string
	// Journal returns the absolute paths of the journal's files, which are never recorded.
	Journal func() []string
	// Mask returns a file's text without its credentials.
	Mask func(file, text string) string
	// Warn is told of problems that stop nothing.
	Warn func(message string)
}

func (h Host) store() kept.Store { return kept.Store{Project: h.Project} }

func (h Host) dir() string { return filepath.Join(h.Project.DataDir(), "changes") }

// kind says what is at a path. The values are stored.
type kind uint8

const (
	absent kind = iota
	regular
	folder
	symlink
	// untracked is what git ignores, and sockets, pipes and devices. Only its name is known.
	untracked
)

// holder says where a file's bytes can be had. The values are stored.
type holder uint8

const (
	nowhere holder = iota
	inStore
	inGit
)

// permissionBits are the parts of a mode that undo restores.
const permissionBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// state is what is at a path at one time. The zero value is nothing.
type state struct {
	Kind kind
	Held holder
	Mode fs.FileMode
	Size int64
	// Ref is a symlink's target. For a file it is the store's id or git's, or
	// else the time of the last write, which tells one version from the next.
	Ref string
}

func (s state) lacksCopy() bool { return s.Kind == regular && s.Held != inStore }

// change is what one call did to one path.
type change struct {
	// File has slashes, and is relative to the root.
	File          string
	Before, After state
	// Doubtful says that the file changed after the run's process had died, so that After may be a person's work.
	Doubtful bool
}
