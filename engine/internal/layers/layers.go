// Package layers adds, updates and deletes a project's shared layers, which are
// copies of other git repositories' resources. Loading them is layering's job.
package layers

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agt/agt/engine/internal/authority"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/layering/history"
	"github.com/agt/agt/resources"
)

const (
	// defaultRef follows a repository's default branch.
	defaultRef = "HEAD"
	// scratchPrefix begins the name of each temporary folder that a repository is fetched into.
	scratchPrefix = "agt-layer-"
	// scratchLifetime is the age at which such a folder counts as abandoned. It is far longer than any fetch.
	scratchLifetime = 24 * time.Hour
)

// Host adds, updates and deletes the layers of one project.
type Host struct {
	// Repo has the project, and the environment for git.
	Repo  history.Repo
	Trust trust.Checker
	// Reload loads the files as they are now, and puts that snapshot in effect.
	Reload func() *layering.Snapshot
}

// Source says where a layer comes from.
type Source struct {
	// URL is anything that git clones, but no remote helper. A relative path starts at the project's root.
	URL string `json:"url"`
	// Ref is a branch, a tag or a commit's whole hash; by default, the default branch.
	Ref string `json:"ref"`
	// Path is the repository's folder that holds agents/ and the rest; by default its top, or else its .ctx.
	Path string `json:"path"`
}

// Options change how a layer is added, updated or deleted.
type Options struct {
	// DryRun describes the change, and writes nothing.
	DryRun bool
	// Ref, if set, is what an update follows from now on.
	Ref string
	// Force deletes a layer even if that breaks resources that stay.
	Force bool
	// Attended lets git ask for a password on the terminal.
	Attended bool
	// Review, if set, is called with the change before anything is written. If it returns an error, nothing is.
	Review func(*Change) error
}

// Change is what adding, updating or deleting a layer does.
type Change struct {
	Name string `json:"name"`
	Source
	// Commit is empty for a deleted layer, and Previous for a new one.
	Commit   string `json:"commit"`
	Previous string `json:"previous"`
	// Files lists the files that differ, the lock included. It is empty if the layer is up to date.
	Files     []FileChange       `json:"changes"`
	Authority []authority.Change `json:"authority"`
	// Diagnostics holds the errors that the change brings to the project, such as a clash of names.
	Diagnostics resources.Diagnostics `json:"diagnostics"`
	Notes       []string              `json:"notes"`
	DryRun      bool                  `json:"dry_run"`
}

// FileChange is what happens to one file.
type FileChange struct {
	// Change is "added", "modified" or "deleted".
	Change string `json:"change"`
	File   string `json:"file"`
}

// Info describes a layer. Its source and commit are empty if its lock is damaged.
type Info struct {
	layering.Entry
	Source
	Commit string `json:"commit"`
	// Resources lists the layer's resources that are in effect, which leaves out overridden ones.
	Resources []resources.ID `json:"resources"`
}

// List describes the layers of a snapshot.
func List(snapshot *layering.Snapshot) []Info {
	infos := []Info{}
	for _, entry := range snapshot.Entries {
		if entry.Kind != resources.KindLayer {
			continue
		}
		info := Info{Entry: entry, Resources: []resources.ID{}}
		if lock := snapshot.Layers[entry.Name]; lock != nil {
			info.Source, info.Commit = sourceOf(lock), lock.Commit
		}
		for _, member := range snapshot.Entries {
			if member.Layer == entry.Layer && member.Kind != resources.KindLayer {
				info.Resources = append(info.Resources, member.ID)
			}
		}
		infos = append(infos, info)
	}
	return infos
}

// sourceOf returns a lock's source as it may be shown. A lock that agt did not write may hold a credential.
func sourceOf(lock *resources.LayerLock) Source {
	source := Source{URL: resources.Mask(lock.URL), Ref: lock.Ref, Path: lock.Path}
	if address, err := parseAddress(lock.URL, ""); err == nil {
		source.URL = address.public
	}
	return source
}

// Add copies a repository's resources into a new layer, and trusts its address for updates. It trusts none of the resources.
func (h Host) Add(ctx context.Context, name string, source Source, options Options) (*Change, error) {
	if err := h.checkNewName(name); err != nil {
		return nil, err
	}
	source.Ref = cmp.Or(source.Ref, defaultRef)
	change, err := h.install(ctx, name, source, options)
	if err != nil || options.DryRun {
		return change, err
	}
	lock := &resources.LayerLock{URL: change.URL}
	if err := h.Trust.Store.Add(ctx, []*trust.Item{trust.Layer(name, lock)}); err != nil {
		change.Notes = append(change.Notes, "could not record trust in the address: "+err.Error())
	}
	return change, nil
}

func (h Host) checkNewName(name string) error {
	project := h.Repo.Project
	if project.Explicit {
		return resources.CodeUsage.Errorf("shared layers are not loaded, so none can be added").WithHint("leave out --config and CTX_CONFIG")
	}
	if err := cmp.Or(resources.ValidName(name), resources.ValidLayerFile(name)); err != nil {
		return resources.CodeInvalid.Errorf("%v", err).WithHint("choose another name")
	}
	for _, info := range List(h.Reload()) {
		if strings.EqualFold(info.Name, name) {
			return resources.CodeExists.Errorf("%s already exists, at %s", info.ID, project.File(info.Layer)).
				WithHint("`agt layer update " + info.Name + "` updates it; or choose another name")
		}
	}
	return nil
}

// Update copies a layer again, from where its ref now points. It needs trust for the address.
func (h Host) Update(ctx context.Context, name string, options Options) (*Change, error) {
	lock, err := h.trustedLock(ctx, name)
	if err != nil {
		return nil, err
	}
	return h.install(ctx, name, Source{URL: lock.URL, Ref: cmp.Or(options.Ref, lock.Ref), Path: lock.Path}, options)
}

// Freshness says whether a layer's ref still points at the commit that was copied.
type Freshness struct {
	Name string `json:"name"`
	Source
	Commit string `json:"commit"`
	Latest string `json:"latest"`
	Moved  bool   `json:"moved"`
}

// Check asks the repository where a layer's ref points, and writes nothing in the project. It needs trust for the address.
func (h Host) Check(ctx context.Context, name string, options Options) (*Freshness, error) {
	lock, err := h.trustedLock(ctx, name)
	if err != nil {
		return nil, err
	}
	result := &Freshness{Name: name, Source: sourceOf(lock), Commit: lock.Commit, Latest: lock.Commit}
	result.Ref = cmp.Or(options.Ref, lock.Ref)
	if strings.EqualFold(result.Ref, lock.Commit) {
		return result, nil
	}
	remote, cleanUp, err := h.open(Source{URL: lock.URL, Ref: result.Ref}, options)
	if err != nil {
		return nil, err
	}
	defer cleanUp()
	result.Latest, err = remote.head(ctx, result.Ref)
	if err != nil {
		return nil, err
	}
	result.Moved = result.Latest != lock.Commit
	return result, nil
}

func (h Host) trustedLock(ctx context.Context, name string) (*resources.LayerLock, error) {
	snapshot := h.Reload()
	entry, err := find(snapshot, name)
	if err != nil {
		return nil, err
	}
	lock := snapshot.Layers[name]
	if lock == nil {
		return nil, snapshot.Problems(entry.ID)
	}
	return lock, h.Trust.Require(ctx, trust.Layer(name, lock))
}

func find(snapshot *layering.Snapshot, name string) (layering.Entry, error) {
	if len(List(snapshot)) == 0 {
		return layering.Entry{}, resources.CodeNotFound.Errorf("no layer is named %q", name).WithHint("there are none; `agt layer add` adds one")
	}
	return snapshot.Find(resources.KindLayer, name)
}

// Delete moves a layer to the trash. It is refused while a resource that stays needs one of the layer's.
func (h Host) Delete(ctx context.Context, name string, options Options) (*Change, error) {
	if _, err := find(h.Reload(), name); err != nil {
		return nil, err
	}
	p := h.newPlan(name, nil, nil)
	change := p.describe(noFiles{})
	if lock := p.before.Layers[name]; lock != nil {
		change.Source = sourceOf(lock)
	}
	if len(change.Diagnostics) > 0 && !options.Force {
		var users []string
		for _, d := range change.Diagnostics {
			users = append(users, "  "+d.Resource.String()+" ("+d.File+")")
		}
		return nil, resources.CodeInUse.Errorf("layer/%s is used by:\n%s", name, strings.Join(slices.Compact(users), "\n")).
			WithHint("remove the references, or pass --force to leave them broken")
	}
	return change, h.carryOut(ctx, p, change, options)
}

// open returns a remote with a scratch folder, which cleanUp removes. It contacts nothing yet.
func (h Host) open(source Source, options Options) (r remote, cleanUp func(), err error) {
	address, err := parseAddress(source.URL, h.Repo.Project.Root)
	if err != nil {
		return remote{}, nil, err
	}
	if err := checkRef(source.Ref); err != nil {
		return remote{}, nil, err
	}
	removeOldScratch()
	scratch, err := os.MkdirTemp("", scratchPrefix)
	if err != nil {
		return remote{}, nil, err
	}
	r = remote{address: address, dir: filepath.Join(scratch, "git"), environ: h.Repo.Environ, attended: options.Attended}
	return r, func() { _ = os.RemoveAll(scratch) }, nil
}

// removeOldScratch removes what killed commands have left in the temporary folder, as far as it can.
func removeOldScratch() {
	entries, _ := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		number, isOurs := strings.CutPrefix(entry.Name(), scratchPrefix)
		if !isOurs || !entry.IsDir() || strings.Trim(number, "0123456789") != "" {
			continue
		}
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > scratchLifetime {
			_ = os.RemoveAll(filepath.Join(os.TempDir(), entry.Name()))
		}
	}
}
