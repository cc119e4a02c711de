//go:build unix

package changes

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// project is a folder with one run that changes it.
type project struct {
	*testing.T
	root     string
	host     Host
	log      Log
	recorder *Recorder
}

func newProject(t *testing.T, setUp string) *project {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	p := &project{T: t, root: root}
	p.host = Host{
		Project: layering.Project{Root: root},
		Environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()},
		Journal: func() []string { return []string{filepath.Join(root, "runs.db")} },
		Mask:    func(_, text string) string { return strings.ReplaceAll(text, "hunter2", "[masked]") },
		Warn:    func(message string) { t.Error("warning: " + message) },
	}
	p.sh("mkdir .ctx\n" + setUp)
	p.start("first")
	return p
}

// commit leaves time for git's index to be newer than the files.
const commit = "\ngit init -q; sleep 0.03; git add -A; git -c user.name=t -c user.email=t@example.com commit -qm first\n"

func (p *project) start(run string) {
	p.log = p.host.Log(run, p.root)
	p.recorder = p.log.Recorder()
	p.Cleanup(p.recorder.Close)
}

func (p *project) sh(script string) {
	p.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = p.root
	cmd.Env = p.host.Environ
	if output, err := cmd.CombinedOutput(); err != nil {
		p.Fatalf("%s: %v\n%s", script, err, output)
	}
}

func (p *project) call(script string, only ...string) {
	p.Helper()
	end := p.recorder.Begin(p.Context(), only)
	p.sh(script)
	end()
}

// picture describes all below the root, git's own files included, but for the data folder.
func (p *project) picture() map[string]string {
	picture := map[string]string{}
	err := fs.WalkDir(os.DirFS(p.root), ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if file == ".ctx" {
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, _ := os.Readlink(filepath.Join(p.root, file))
		if info.Mode().IsRegular() {
			data, _ := os.ReadFile(filepath.Join(p.root, file))
			content = string(data)
		}
		picture[file] = fmt.Sprintf("%s %q", info.Mode(), content)
		return nil
	})
	if err != nil {
		p.Fatal(err)
	}
	return picture
}

func (p *project) expectPicture(want map[string]string) {
	p.Helper()
	if diff := cmp.Diff(want, p.picture()); diff != "" {
		p.Fatalf("the tree differs (-want +got):\n%s", diff)
	}
}

func (p *project) expectFiles(want ...string) {
	p.Helper()
	files, err := p.log.Files()
	var got []string
	for _, file := range files {
		got = append(got, file.Change+" "+file.File)
	}
	if err != nil || !slices.Equal(got, want) {
		p.Fatalf("the changes are %q, %v; want %q", got, err, want)
	}
}

func (p *project) undo(force bool, paths ...string) Undone {
	p.Helper()
	undone, err := p.log.Undo(p.Context(), UndoOptions{Paths: paths, Force: force})
	if err != nil {
		p.Fatal(err)
	}
	return undone
}

func (p *project) expectRefusal(code resources.Code, why string) {
	p.Helper()
	before := p.picture()
	_, err := p.log.Undo(p.Context(), UndoOptions{})
	if resources.CodeOf(err) != code || !strings.Contains(err.Error(), why) {
		p.Fatalf("undo gave %v; want %s, %q", err, code, why)
	}
	p.expectPicture(before)
}

func (p *project) copies() int {
	entries, _ := os.ReadDir(filepath.Join(p.root, ".ctx/data/kept"))
	return len(entries)
}

// scramble makes random changes among so few names that they often meet. Those that fail are skipped.
func scramble(random *rand.Rand, root string, count int) {
	names := []string{"a", "b", "a.b", "é c\n"}
	pick := func() string {
		path := root
		for range 1 + random.IntN(3) {
			path = filepath.Join(path, names[random.IntN(len(names))])
		}
		return path
	}
	for range count {
		path := pick()
		switch random.IntN(9) {
		case 0, 1, 2:
			_ = os.MkdirAll(filepath.Dir(path), 0o755)
			_ = os.WriteFile(path, fmt.Appendf(nil, "%d\x00\r\n", random.IntN(10)), 0o644)
		case 3:
			_ = os.RemoveAll(path)
		case 4:
			_ = os.Rename(path, pick())
		case 5:
			_ = os.Symlink(names[random.IntN(len(names))], path)
		case 6:
			_ = os.MkdirAll(path, 0o750)
		case 7:
			_ = os.Chmod(path, 0o700|fs.FileMode(random.IntN(0o100)))
		case 8:
			_ = os.RemoveAll(path)
			_ = os.WriteFile(path, nil, 0o600)
		}
	}
}

func TestUndoRestoresARandomlyChangedTree(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			p := newProject(t, "")
			scramble(random, p.root, 30)
			if seed%4 == 0 {
				p.sh("touch tracked" + commit)
				scramble(random, p.root, 4)
			}
			before := p.picture()
			for range 1 + random.IntN(4) {
				end := p.recorder.Begin(t.Context(), nil)
				scramble(random, p.root, 12)
				end()
			}
			if seed%3 == 0 {
				cutUndoShort(p, random)
			}
			p.undo(false)
			p.expectPicture(before)
			if again := p.undo(false); len(again.Changes) > 0 {
				t.Errorf("a second undo took back %v", again.Changes)
			}
		})
	}
}

// cutUndoShort leaves the tree as an undo does that is killed after a random number of its actions.
func cutUndoShort(p *project, random *rand.Rand) {
	all, _ := p.log.histories()
	plan, err := p.log.plan(all)
	if err != nil || len(plan.work) == 0 {
		return
	}
	files := slices.Sorted(maps.Keys(plan.work))
	if err := p.log.add(step{Undoing: files}); err != nil {
		p.Fatal(err)
	}
	root, _ := os.OpenRoot(p.root)
	defer root.Close()
	r := &restorer{root: root, store: p.host.store(), trash: p.TempDir(), modes: map[string]fs.FileMode{}}
	for i := range random.IntN(2*len(files) + 1) {
		if i < len(files) {
			err = r.clear(plan.work[files[len(files)-1-i]])
		} else {
			err = r.restore(plan.work[files[i-len(files)]])
		}
		if err != nil {
			p.Fatal(err)
		}
	}
}

func TestOnlyWhatGitLacksIsCopied(t *testing.T) {
	for name, setUp := range map[string]string{
		"plain":      commit,
		"attributes": "echo '* text=auto' > .gitattributes" + commit,
		"version 4":  commit + "git update-index --index-version 4",
		"SHA-256":    "git init -q --object-format=sha256" + commit,
		"touched":    commit + "touch dir/*",
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "mkdir dir; for i in $(seq 20); do echo $i > dir/$i; done\n"+setUp+"\necho mine > dir/1")
			before := p.picture()
			p.call("echo x > dir/2; touch dir/3")
			p.expectFiles("modified dir/2")
			if p.copies() != 3 {
				t.Errorf("there are %d copies; want the uncommitted file, and two of the changed one", p.copies())
			}
			p.undo(false)
			p.expectPicture(before)
		})
	}
}

func TestConvertedFilesComeBackAsTheyWereAndNoFilterRuns(t *testing.T) {
	p := newProject(t, `git init -q
		git config filter.rot.clean 'touch .git/ran; tr a-z n-za-m'
		git config filter.rot.smudge 'touch .git/ran; tr a-z n-za-m'
		printf 'secret filter=rot\nmixed text\n' > .gitattributes
		echo hello > secret
		printf 'a\r\nb\n' > mixed`+commit+"rm .git/ran")
	before := p.picture()
	for _, run := range []string{"second", "third"} {
		p.start(run)
		p.call("echo x > secret; rm mixed")
		p.undo(false)
		p.expectPicture(before)
	}
}

func TestIgnoredFilesAreLeftAlone(t *testing.T) {
	p := newProject(t, `mkdir build; echo old | tee .env build/forced build/out; printf '.env\nbuild\n' > .gitignore
		git init -q; git add -f build/forced`+commit)
	p.call("echo new | tee .env build/forced build/out build/more runs.db; echo build > .gitignore")
	p.expectFiles("modified .gitignore", "modified build/forced")
	p.undo(false)
	p.sh("grep -q new .env; grep -q new build/more; grep -q old build/forced")
}

func TestNamedPathsNeedNoScan(t *testing.T) {
	p := newProject(t, "mkdir -p from/in; echo 1 > from/in/a; echo 2 > other")
	before := p.picture()
	p.call("mkdir -p new/deep; mv from new/deep/to", "from", "new/deep/to")
	p.expectFiles("deleted from/in/a", "added new/deep/to/in/a")
	if p.copies() != 1 {
		t.Errorf("there are %d copies; want 1", p.copies())
	}
	p.undo(false, "from/in/a")
	p.sh("test -f from/in/a; test -f new/deep/to/in/a")
	p.undo(false)
	p.expectPicture(before)
}

func TestAPersonsEditsAreNotTheRuns(t *testing.T) {
	p := newProject(t, "echo 0 | tee shared theirs ours")
	p.call("echo 1 | tee shared ours")
	p.sh("echo person | tee -a shared theirs notes")
	p.call("echo 2 >> shared")
	p.expectFiles("modified ours", "modified shared")
	if report, _ := p.log.Report(); strings.Contains(report.Diff, "+person") {
		t.Errorf("the diff has the person's line:\n%s", report.Diff)
	}
	p.expectRefusal(resources.CodeConflict, "shared was also changed by someone else")
	p.sh("echo later > ours")
	p.expectRefusal(resources.CodeConflict, "ours has changed since")

	trash := p.undo(true).Trash
	p.sh("grep -qx 0 ours; grep -q person theirs; test -f notes; grep -q later " + trash + "/ours; grep -q person " + trash + "/shared")
	p.sh("echo again > ours")
	p.undo(true)
	p.sh("grep -q again ours")
}

func TestEditsBetweenCallsAreSeenInATreeLargeEnoughToWatch(t *testing.T) {
	p := newProject(t, fmt.Sprintf("mkdir many; cd many; seq %d | xargs touch", worthWatching))
	random := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		p.recorder.Begin(t.Context(), nil)()
		scramble(random, p.root, 3)
	}
	p.expectFiles()
}

func TestUndoWritesThroughNoSymlink(t *testing.T) {
	p := newProject(t, "mkdir dir other; echo 0 > dir/a")
	p.call("rm dir/a")
	p.sh("rmdir dir; ln -s other dir")
	p.expectRefusal(resources.CodeConflict, "dir is no longer the folder")
	p.undo(true)
	p.sh("test -f dir/a; test ! -e other/a")
}

func TestFoldersWithOtherFilesLoseNothing(t *testing.T) {
	p := newProject(t, "echo 0 > was-file")
	p.call("rm was-file; mkdir was-file new; touch was-file/a new/a; chmod 555 new")
	p.sh("chmod 755 new; touch was-file/mine new/mine; chmod 555 new")
	p.expectRefusal(resources.CodeConflict, "was-file is now a folder with other files")
	trash := p.undo(true).Trash
	p.sh("test -f was-file; test -f new/mine; test ! -e new/a; test -f " + trash + "/was-file.rest/mine; chmod 755 new")
}

func TestADamagedCopyStopsTheUndo(t *testing.T) {
	p := newProject(t, "echo 0 > a")
	p.call("echo 1 > a; touch b")
	p.sh("for copy in .ctx/data/kept/*; do echo 9 > $copy; done")
	p.expectRefusal(resources.CodeNotFound, "no good copy")
}

func TestWhatChangesAfterACrashIsDoubted(t *testing.T) {
	p := newProject(t, "echo 0 > a")
	if _, err := p.recorder.begin(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	p.sh("echo 1 > a")
	time.Sleep(30 * time.Millisecond)
	died := time.Now().Add(-3*heartbeat - 15*time.Millisecond)
	if err := os.Chtimes(p.log.file(1, openSuffix), died, died); err != nil {
		t.Fatal(err)
	}
	p.sh("touch notes")
	p.expectRefusal(resources.CodeConflict, "notes changed after the run was cut off")
	want := []File{{File: "a", Change: Modified}, {File: "notes", Change: Added, Doubtful: true}}
	if files, err := p.log.Files(); err != nil || !slices.Equal(files, want) {
		t.Errorf("the changes are %+v, %v", files, err)
	}
	p.undo(false, "a")
	p.sh("grep -qx 0 a; test -f notes")
}

func TestTheDiffIsAMaskedPatch(t *testing.T) {
	p := newProject(t, "echo 0 > a; echo 0 > gone; echo hunter2 > key")
	p.call("echo 1 > a; chmod 755 a; rm gone; ln -s a link; echo new > 'é b'; mkdir empty")
	after := p.picture()
	report, err := p.log.Report()
	if err != nil {
		t.Fatal(err)
	}
	p.undo(false)
	p.sh("mkdir empty; git apply <<'END'\n" + report.Diff + "END")
	p.expectPicture(after)

	p.call("echo more >> key")
	if report, _ = p.log.Report(); !strings.Contains(report.Diff, " [masked]\n+more") {
		t.Errorf("the diff is not masked:\n%s", report.Diff)
	}
}

func TestSweepFreesWhatNoLogNeeds(t *testing.T) {
	p := newProject(t, "echo 0 > a; echo unchanged > b")
	p.call("echo 1 > a")
	later := time.Now().Add(time.Hour)
	if err := p.host.Sweep(later); err == nil {
		t.Error("it swept while a run was recording")
	}
	p.recorder.Close()
	if err := p.host.Sweep(later); err != nil || p.copies() != 2 {
		t.Fatalf("%d copies are left, %v; want the two of a", p.copies(), err)
	}
	p.undo(false)
	if err := p.log.Delete(); err != nil {
		t.Fatal(err)
	}
	if err := p.host.Sweep(later); err != nil || p.copies() != 0 {
		t.Fatalf("%d copies are left, %v", p.copies(), err)
	}
}
