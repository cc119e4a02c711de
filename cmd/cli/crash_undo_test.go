//go:build unix

package cli

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
)

// furnishing makes one of each thing that undo restores.
const furnishing = `mkdir -p src old/deep empty sealed to-file
for f in log.txt src/a.txt src/b.txt src/c.txt old/d.txt old/deep/e.txt sealed/f.txt to-file/g.txt to-folder to-link run.sh mine.txt
do echo "first $f" >$f; done
printf '\0\377\r\n' >src/binary
ln -s src/a.txt link
ln -s src/b.txt to-plain
chmod 750 run.sh old/deep
chmod 555 sealed`

// upheaval changes the furnishing in every way. No command needs an earlier one to have finished.
var upheaval = []string{
	"echo second >src/a.txt; echo more >>src/b.txt; echo text >src/binary; echo second >sealed/f.txt",
	"mkdir -p new/deep; echo new >new/deep/h.txt; echo new >src/i.txt; mv src/c.txt src/moved.txt",
	"rm -r old empty",
	"chmod 644 run.sh; chmod 700 src; ln -sfn src/b.txt link",
	"rm -r to-file to-folder; echo file >to-file; mkdir to-folder; echo new >to-folder/j.txt",
	"rm to-link to-plain; ln -s run.sh to-link; echo plain >to-plain; echo third >src/a.txt",
}

// shell runs a script in the project.
func (s sandbox) shell(script string) {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = s.dir
	cmd.Env = s.command().Env
	if out, err := cmd.CombinedOutput(); err != nil {
		s.t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// furnish runs a script that leaves the furnishing in the project.
func (s sandbox) furnish(script string) {
	s.shell(script)
	// Only root could remove the project with that folder as it is.
	s.t.Cleanup(func() { _ = os.Chmod(filepath.Join(s.dir, "sealed"), 0o755) })
}

// pathState is what is at a path. The content of a symlink is its target.
type pathState struct {
	mode    fs.FileMode
	content string
}

func (p pathState) String() string { return fmt.Sprintf("%v %q", p.mode, p.content) }

// files returns all that is in the project, but for agt's data and git's.
func (s sandbox) files() map[string]pathState { return s.filesIn(s.dir) }

func (s sandbox) filesIn(dir string) map[string]pathState {
	found := map[string]pathState{}
	s.must(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		s.must(err)
		if name == ".git" || name == ".ctx/data" {
			return fs.SkipDir
		}
		info, err := entry.Info()
		s.must(err)
		state := pathState{mode: info.Mode()}
		if info.Mode().IsRegular() {
			var data []byte
			data, err = os.ReadFile(filepath.Join(dir, name))
			state.content = string(data)
		} else if !info.IsDir() {
			state.content, err = os.Readlink(filepath.Join(dir, name))
		}
		found[name] = state
		return err
	}))
	return found
}

func (s sandbox) wantFiles(want map[string]pathState) {
	got := s.files()
	both := maps.Clone(want)
	maps.Copy(both, got)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if got[name] != want[name] {
			s.t.Errorf("%s is %v, want %v", name, got[name], want[name])
		}
	}
}

// wantKept checks that each of these files and symlinks is in its place, or in the trash of an undo.
func (s sandbox) wantKept(files map[string]pathState) {
	trashes, err := filepath.Glob(filepath.Join(s.dir, ".ctx/data/trash/undo/*/*"))
	s.must(err)
	places := []map[string]pathState{s.files()}
	for _, trash := range trashes {
		places = append(places, s.filesIn(trash))
	}
	for name, want := range files {
		holdsIt := func(place map[string]pathState) bool { return place[name].content == want.content }
		if !want.mode.IsDir() && !slices.ContainsFunc(places, holdsIt) {
			s.t.Fatalf("%s is lost: it was %v", name, want)
		}
	}
}

// upheavedProject returns a project whose last run has made the upheaval, and the files that its undo must leave.
func upheavedProject(t *testing.T) (s sandbox, undone map[string]pathState) {
	arguments, err := json.Marshal(map[string][]string{"argv": {"sh", "-ec", strings.Join(upheaval, "\n")}})
	script := enginetest.Script(enginetest.Call("process.exec", string(arguments)), enginetest.Say("Done."))
	s = newSandbox(t, script, map[string]string{".ctx/agents/clerk.toml": fleetAgent})
	s.must(err)
	s.furnish(furnishing)
	undone = s.files()
	s.json(new(engine.Run), "agent", "run", "clerk", "go", "--trust", "--approve", "*")
	s.write("mine.txt", "A person wrote this after the run.")
	undone["mine.txt"] = s.files()["mine.txt"]
	return s, undone
}

func TestKilledUndosLoseNothing(t *testing.T) {
	t.Parallel()
	original, undone := upheavedProject(t)
	killInRounds(t, killedUndos, func(t *testing.T, k *killer) {
		s := sandbox{t: t, dir: t.TempDir(), home: t.TempDir()}
		s.furnish(fmt.Sprintf("cp -pPR '%s/.' .", original.dir))
		args := []string{"agent", "undo", "last"}
		if k.random.IntN(3) == 0 {
			s.write("src/b.txt", "Only --force replaces this.")
			args = append(args, "--force")
		}
		changed := s.files()
		for finished := false; !finished; {
			killsBefore := k.done
			k.runUndo(s, args...)
			finished = k.done == killsBefore
			s.wantKept(changed)
			if now := s.files(); !finished && !maps.Equal(now, changed) && !maps.Equal(now, undone) {
				k.seen["part of the way"]++
			}
		}
		s.wantFiles(undone)
	})
}

// runUndo kills an undo once it has changed some files. It prints nothing on the way, so the files are watched.
func (k *killer) runUndo(s sandbox, args ...string) {
	watcher, err := fsnotify.NewWatcher()
	s.must(err)
	defer watcher.Close()
	logs, err := filepath.Glob(filepath.Join(s.dir, ".ctx/data/changes/*"))
	s.must(err)
	for _, path := range append(logs, s.dir, filepath.Join(s.dir, "src"), filepath.Join(s.dir, "sealed")) {
		s.must(watcher.Add(path))
	}
	moment := func(lines <-chan string) {
		for range 1 + k.random.IntN(16) {
			select {
			case <-watcher.Events:
			case <-lines:
			}
		}
		k.pause(mean{200 * time.Microsecond})
	}
	k.run(s, moment, args...)
}
