package layering

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agt/agt/layering/gitignore"
	"github.com/agt/agt/resources"
)

// A bundle is the list of files in and below a skill's folder. It leaves out links,
// hidden files, files that git ignores, and files that are too large to read.
// Scanning a skill lists its bundle, and reads only SKILL.md.

const maxBundleFiles = 2000

var (
	errIgnored = errors.New("git ignores it, so agents may not read it")
	errPrivate = errors.New("it leads into agt's or git's own data")
	errTooMany = fmt.Errorf("its folder holds more than %d files", maxBundleFiles)
)

// bundler collects a bundle.
type bundler struct {
	// readDir lists a folder without what git ignores. dir is relative to the skill's folder.
	readDir func(dir string) ([]fs.DirEntry, error)
	files   []string
}

func (b *bundler) add(dir string, entries []fs.DirEntry) error {
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch {
		case ignored(entry.Name()):
		case entry.IsDir():
			below, err := b.readDir(name)
			if err == nil {
				err = b.add(name, below)
			}
			if err != nil {
				return err
			}
		case entry.Type().IsRegular() && (name == resources.SkillFile || isSmall(entry)):
			b.files = append(b.files, name)
		}
		if len(b.files) > maxBundleFiles {
			return errTooMany
		}
	}
	return nil
}

func isSmall(entry fs.DirEntry) bool {
	info, err := entry.Info()
	return err == nil && checkSize(info.Size()) == nil
}

// collect returns the sorted bundle of a folder with these entries.
func (b *bundler) collect(entries []fs.DirEntry) ([]string, error) {
	if !slices.ContainsFunc(entries, isSkillFile) {
		return nil, fs.ErrNotExist
	}
	err := b.add(".", entries)
	slices.Sort(b.files)
	return b.files, err
}

func isSkillFile(entry fs.DirEntry) bool { return entry.Name() == resources.SkillFile }

func (s standIn) bundle(dir string) ([]string, error) {
	if layerOf(dir) == resources.LayerGlobal {
		return s.global.bundle(dir)
	}
	if err := s.checkDir(dir); err != nil {
		return nil, err
	}
	b := bundler{readDir: func(below string) ([]fs.DirEntry, error) { return fs.ReadDir(s.root, path.Join(dir, below)) }}
	entries, err := b.readDir(".")
	if err != nil {
		return nil, err
	}
	return b.collect(entries)
}

func (o overlay) bundle(dir string) ([]string, error) {
	files, err := o.base.bundle(dir)
	if errors.Is(err, fs.ErrNotExist) && o.files[dir+"/"+resources.SkillFile] != nil {
		err = nil
	}
	for file, data := range o.files {
		name, inside := strings.CutPrefix(file, dir+"/")
		if !inside {
			continue
		}
		files = slices.DeleteFunc(files, func(other string) bool { return other == name })
		if data != nil {
			files = append(files, name)
		} else if name == resources.SkillFile {
			return nil, fs.ErrNotExist
		}
	}
	slices.Sort(files)
	return files, err
}

func (d *disk) bundle(dir string) ([]string, error) {
	abs := d.project.Abs(dir)
	entries, err := os.ReadDir(abs)
	if err != nil && isDir(abs) {
		return nil, err
	}
	if err != nil || !slices.ContainsFunc(entries, isSkillFile) {
		return nil, fs.ErrNotExist
	}
	rules := map[string]gitignore.Rules{}
	if layerOf(dir) != resources.LayerGlobal {
		abs, rules["."], err = d.admitSkillDir(abs, entries)
		if err != nil {
			return nil, err
		}
	} else {
		rules["."] = enter(nil, abs, entries)
	}
	unignored := func(below string, entries []fs.DirEntry) []fs.DirEntry {
		return slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
			return !isSkillFile(e) && rules[below].Ignores(filepath.Join(abs, below, e.Name()), e.IsDir())
		})
	}
	b := bundler{readDir: func(below string) ([]fs.DirEntry, error) {
		folder := filepath.Join(abs, below)
		entries, err := os.ReadDir(folder)
		rules[below] = enter(rules[path.Dir(below)], folder, entries)
		return unignored(below, entries), err
	}}
	return b.collect(unignored(".", entries))
}

// admitSkillDir refuses a project's skill that the file tools could not read: one that is
// outside the project, in agt's or git's data, or ignored by git. It returns the skill's
// folder with links resolved, and the ignore rules in force there.
func (d *disk) admitSkillDir(abs string, entries []fs.DirEntry) (string, gitignore.Rules, error) {
	if err := d.confineDir(abs); err != nil {
		return "", nil, err
	}
	file := filepath.Join(abs, resources.SkillFile)
	folder := d.ignoreRules(filepath.Dir(abs))
	rules := enter(folder.rules, abs, entries)
	if folder.ignored || folder.rules.Ignores(abs, true) || rules.Ignores(file, false) {
		return "", nil, errIgnored
	}
	skillFile := entries[slices.IndexFunc(entries, isSkillFile)]
	if !d.linked && skillFile.Type().IsRegular() {
		return abs, rules, nil
	}
	// Reading the file reports a link to nothing, or out of the project.
	if target, err := filepath.EvalSymlinks(file); err == nil && within(d.root(), target) {
		if err := d.checkReadable(target); err != nil {
			return "", nil, err
		}
	}
	abs, err := filepath.EvalSymlinks(abs)
	return abs, d.ignoreRules(abs).rules, err
}

func (d *disk) checkReadable(file string) error {
	fromRoot := filepath.ToSlash(strings.TrimPrefix(file, d.root()))
	if strings.Contains(fromRoot, "/.git/") || within(d.project.DataDir(), file) {
		return errPrivate
	}
	folder := d.ignoreRules(filepath.Dir(file))
	if folder.ignored || folder.rules.Ignores(file, false) {
		return errIgnored
	}
	return nil
}

// enter is [gitignore.Rules.Enter] for a folder whose entries are known. It
// reads the disk only if one of them could be .git or .gitignore.
func enter(rules gitignore.Rules, dir string, entries []fs.DirEntry) gitignore.Rules {
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return strings.HasPrefix(e.Name(), ".git") }) {
		return rules.Enter(dir, dir)
	}
	return rules
}

// folderRules are git's rules inside a folder, and whether it is ignored whole.
type folderRules struct {
	rules   gitignore.Rules
	ignored bool
}

// ignoreRules returns git's rules for a folder of the project, and caches them.
func (d *disk) ignoreRules(dir string) folderRules {
	folder, known := d.ignores[dir]
	if known {
		return folder
	}
	if dir == d.root() || dir == d.project.Root || dir == filepath.Dir(dir) {
		folder.rules = gitignore.Inherited(dir, os.Getenv)
	} else {
		folder = d.ignoreRules(filepath.Dir(dir))
		folder.ignored = folder.ignored || folder.rules.Ignores(dir, true)
	}
	folder.rules = folder.rules.Enter(dir, dir)
	d.ignores[dir] = folder
	return folder
}
