package manage

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// draft is a plan in the making.
type draft struct {
	Plan
	project layering.Project
	home    string
	target  Target
	// view is where the target is looked up: Before, or for a global target
	// the global layer alone, since the project may shadow it.
	view *layering.Snapshot
	// originals holds what each changed file held; nil if it did not exist.
	originals [][]byte
	// written is the file that must be free of errors afterwards.
	written string
}

func (d *draft) note(format string, args ...any) {
	d.Notes = append(d.Notes, fmt.Sprintf(format, args...))
}

// read returns a file as the draft has left it so far; nil if there is none.
func (d *draft) read(file string) ([]byte, error) {
	if i := d.index(file); i >= 0 {
		return d.Changes[i].Data, nil
	}
	data, err := d.project.Read(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, resources.CodeInvalid.Errorf("cannot %v", err).WithHint("repair or remove the file yourself")
	}
	return data, nil
}

func (d *draft) index(file string) int {
	return slices.IndexFunc(d.Changes, func(c layering.Change) bool { return c.File == file })
}

// put gives a file of a resource new content; nil deletes it.
func (d *draft) put(id resources.ID, file string, data []byte) error {
	if i := d.index(file); i >= 0 {
		d.Changes[i].Data = data
		return nil
	}
	old, err := d.read(file)
	if err != nil || bytes.Equal(old, data) && (old == nil) == (data == nil) {
		return err
	}
	change := "modified"
	if old == nil {
		change = "added"
	} else if data == nil {
		change = "deleted"
	}
	d.Changes = append(d.Changes, layering.Change{File: file, Data: data})
	d.Files = append(d.Files, FileChange{id.Kind, id.Name, change, file})
	d.originals = append(d.originals, old)
	return nil
}

// existing finds the target, in the layer that the request selects.
func (d *draft) existing() (layering.Entry, error) {
	entry, err := d.view.Find(d.target.Kind, d.target.Name)
	if err == nil && entry.Layer.Shared() != "" {
		return entry, inSharedLayer(entry)
	}
	if err == nil && entry.Layer != d.Layer {
		err = resources.CodeUsage.Errorf("%s is in the global layer, at %s", entry.ID, entry.File).
			WithHint("pass --global to change it for all your projects")
	}
	return entry, err
}

// inSharedLayer refuses to change a shared layer, or one of its resources.
func inSharedLayer(entry layering.Entry) error {
	name := entry.Layer.Shared()
	if entry.Kind == resources.KindLayer {
		return resources.CodeUsage.Errorf("%s changes only as a whole", entry.ID).
			WithHint(fmt.Sprintf("use `agt layer update %s` or `agt layer delete %[1]s`", name))
	}
	how := "define it in the project too, with `override = true`"
	if entry.Kind == resources.KindConfig {
		how = "the project's config.toml overrides it"
	}
	return resources.CodeUsage.Errorf("%s is in the shared layer %q, at %s", entry.ID, name, entry.File).
		WithHint(fmt.Sprintf("%s; or change it in the layer's repository, and run `agt layer update %s`", how, name))
}

// locate finds the target's file, or names a new one, and returns what it holds.
func (d *draft) locate(mode Mode) (file string, data []byte, err error) {
	entry, found := d.view.Entry(resources.ID{Kind: d.target.Kind, Name: d.target.Name})
	found = found && entry.Layer == d.Layer
	switch {
	case found && mode == Create:
		return "", nil, resources.CodeExists.Errorf("%s already exists, at %s", entry.ID, entry.File).
			WithHint("update it, or choose another name")
	case found || mode == Update:
		if entry, err = d.existing(); err != nil {
			return "", nil, err
		}
		d.ID, file = entry.ID, textFile(entry)
	default:
		if file, err = d.newFile(); err != nil {
			return "", nil, err
		}
	}
	if data, err = d.read(file); err != nil {
		return "", nil, err
	}
	d.written = file
	return file, data, d.checkRevision(file, data)
}

func (d *draft) checkRevision(file string, data []byte) error {
	if want := d.target.Revision; want != "" && (data == nil || revision(data) != want) {
		return resources.CodeConflict.Errorf("%s has changed since revision %s was read", file, want).
			WithHint("read it again, and make your change to that")
	}
	return nil
}

// requireParsed keeps an edit from destroying what a person has half written.
func (d *draft) requireParsed() error {
	if entry, _ := d.view.Entry(d.ID); entry.Version == "" && entry.Layer == d.Layer {
		return d.view.Problems(d.ID)
	}
	return nil
}

// newFile names the file of a resource that does not exist yet.
func (d *draft) newFile() (string, error) {
	kind, name := d.target.Kind, d.target.Name
	d.ID = resources.ID{Kind: kind, Name: name}
	var candidates []string
	switch info := kind.Info(); kind {
	case resources.KindMCP:
		category, server, err := splitRef(name)
		if err != nil {
			return "", err
		}
		d.ID.Name = (&resources.Server{Category: category, Name: server}).Ref()
		candidates = []string{path.Join(d.categoryDir(category), server, "mcp.json")}
	case resources.KindConfig:
		file, err := d.configFile(name)
		if err != nil {
			return "", err
		}
		candidates = []string{file}
	case resources.KindSkill:
		candidates = []string{d.project.File(d.Layer, info.Folder, name, resources.SkillFile)}
	case resources.KindLayer:
		return "", resources.CodeUsage.Errorf("a layer is copied from a git repository").WithHint("use `agt layer add NAME URL`")
	case resources.KindProfile:
		candidates = []string{d.project.File(d.Layer, info.Folder, name+".lua")}
	default:
		if info.Pattern != "*.toml" {
			return "", resources.CodeUsage.Errorf("unknown kind %q", kind).
				WithHint("the kinds are " + strings.Join(resources.KindNames(), ", "))
		}
		for _, stem := range []string{strings.ReplaceAll(name, ".", "-"), name} {
			candidates = append(candidates, d.project.File(d.Layer, info.Folder, stem+".toml"))
		}
	}
	if err := resources.ValidName(name); err != nil && kind != resources.KindMCP {
		return "", resources.CodeInvalid.Errorf("%v", err).WithHint("choose another name")
	}
	for _, file := range candidates {
		if data, err := d.read(file); data == nil {
			return file, err
		}
	}
	return "", resources.CodeExists.Errorf("%s already exists, and holds something else", candidates[0]).
		WithHint("choose another name, or rename that file")
}

func (d *draft) configFile(name string) (string, error) {
	switch {
	case name == "global" && d.target.Global:
		return d.project.File(d.Layer, "config.toml"), nil
	case name == "config" && !d.target.Global:
		return d.project.File(d.Layer, "config.toml"), nil
	case name == "local" && !d.target.Global && !d.project.Explicit:
		return d.project.File(d.Layer, "config.local.toml"), d.ignoreLocalConfig()
	}
	return "", resources.CodeUsage.Errorf("the %s layer has no config named %q", d.Layer, name).
		WithHint(`the project has "config" and "local", and the global layer "global"`)
}

// textFile returns the file that a person edits: for a Lua resource, its script.
func textFile(e layering.Entry) string {
	if last := e.Files[len(e.Files)-1]; path.Ext(last) == ".lua" && e.Kind != resources.KindSkill && e.Kind != resources.KindLayer {
		return last
	}
	return e.File
}

func (d *draft) finish() *Plan {
	var diffs strings.Builder
	for i, c := range d.Changes {
		unified, masksNew := diff(c.File, d.originals[i], c.Data)
		diffs.WriteString(unified)
		d.AddsCredential = d.AddsCredential || masksNew
	}
	d.Diff = diffs.String()
	if d.written != "" {
		data, _ := d.read(d.written) // it was read before
		d.Revision = revision(data)
	}
	return &d.Plan
}
