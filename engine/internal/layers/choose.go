package layers

import (
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/agt/agt/resources"
)

const (
	maxLayerFiles = 2000
	maxLayerBytes = 32 << 20
	configFile    = "config.toml"
)

// content is what is copied from a commit.
type content struct {
	// dir is the repository's folder that it comes from.
	dir string
	// files is keyed by the path in the layer.
	files      map[string][]byte
	executable []string
	// leftOut names the reserved and hidden files that were not copied, so that the user can be told.
	leftOut []string
}

// contentOf reads a layer from a fetched commit: its config file, its folders of resources, and the
// files that those refer to. If dir is empty, it looks at the repository's top, and then in its .ctx.
func (r remote) contentOf(ctx context.Context, commit, dir string) (*content, error) {
	candidates := []string{dir}
	if dir == "" {
		candidates = []string{".", ".ctx"}
	}
	all, err := r.list(ctx, commit, candidates[0])
	if err != nil {
		return nil, err
	}
	// Prefer a folder that has resources. A config.toml alone may belong to another program.
	for _, holds := range []func(entry) bool{definesResource, isConfig} {
		for _, dir := range candidates {
			entries := below(all, dir)
			if slices.ContainsFunc(entries, holds) {
				return r.copyOf(ctx, dir, entries)
			}
		}
	}
	where := r.address.public
	if dir != "" && dir != "." {
		where = "the folder " + dir + " of " + where
	}
	return nil, resources.CodeNotFound.Errorf("%s has no resources at commit %.12s", where, commit).
		WithHint("give --path the folder that holds agents/ and the rest; only what is committed there counts")
}

// below returns the entries in a folder, by their paths from there. It leaves out the folders themselves.
func below(all []entry, dir string) (entries []entry) {
	for _, e := range all {
		name, inside := strings.CutPrefix(e.name, dir+"/")
		if (inside || dir == ".") && e.mode != modeFolder {
			e.name = name
			entries = append(entries, e)
		}
	}
	return entries
}

func isConfig(e entry) bool { return e.name == configFile }

// definesResource reports whether an entry is a resource's file, or a link or submodule where such files would be.
func definesResource(e entry) bool {
	return slices.ContainsFunc(resources.Kinds(), func(kind resources.KindInfo) bool {
		if kind.Folder == "" || kind.Kind == resources.KindLayer {
			return false
		}
		parts := strings.Split(kind.Folder+"/"+kind.Pattern, "/")
		if e.mode == modeLink || e.mode == modeSubmodule {
			parts = parts[:min(len(parts), strings.Count(e.name, "/")+1)]
		}
		matches, _ := path.Match(path.Join(parts...), e.name) // the patterns are valid
		return matches
	})
}

func topOf(name string) string {
	top, _, _ := strings.Cut(name, "/")
	return top
}

// copyOf reads the resources among a folder's entries, and then the further files and folders that they name.
func (r remote) copyOf(ctx context.Context, dir string, entries []entry) (*content, error) {
	wanted := map[string]bool{configFile: true}
	for _, e := range entries {
		top := topOf(e.name)
		wanted[top] = wanted[top] || definesResource(e) || isLicence(e)
	}
	first, err := r.copyWanted(ctx, entries, wanted)
	if err != nil {
		return nil, err
	}
	for _, top := range namedBy(first.files) {
		wanted[top] = true
	}
	c, err := r.copyWanted(ctx, entries, wanted)
	if err != nil {
		return nil, err
	}
	c.dir = dir
	return c, nil
}

// isLicence reports whether an entry is a licence file. Those are copied, because their terms often require it.
func isLicence(e entry) bool {
	stem, _, _ := strings.Cut(strings.ToUpper(e.name), ".")
	isAtTop := !strings.Contains(e.name, "/")
	return isAtTop && e.mode != modeLink && slices.Contains([]string{"LICENSE", "LICENCE", "COPYING", "NOTICE"}, stem)
}

// namedBy returns the top-level files and folders that resources refer to, by "${layer}/…" or as a
// script in the config file. "" stands for the whole layer.
func namedBy(files map[string][]byte) (tops []string) {
	reference := regexp.MustCompile(`["']` + regexp.QuoteMeta(resources.LayerVariable) + `(?:/(?:\./)*([^/"'\n]*)|["'])`)
	for name, data := range files {
		if name == configFile || definesResource(entry{name: name}) {
			text, _ := resources.DecodeText(data) // loading reports what is not text
			for _, match := range reference.FindAllStringSubmatch(text, -1) {
				tops = append(tops, match[1])
			}
		}
	}
	config, _ := resources.ParseConfig(resources.Source{File: configFile, Data: files[configFile]})
	add := func(script *resources.Script, folder string) {
		written := strings.TrimPrefix(path.Clean(script.Path), ".ctx/")
		if script.Path == "" {
			written = folder
		}
		tops = append(tops, topOf(written))
	}
	for _, tool := range config.ScriptTools {
		add(&tool.Script, resources.KindTool.Info().Folder)
	}
	for _, connector := range config.Connectors {
		if connector.Script != nil && connector.Script.Path != "" {
			add(connector.Script, "")
		}
	}
	for _, profile := range config.Profiles {
		if profile.Script != nil {
			add(profile.Script, resources.KindProfile.Info().Folder)
		}
	}
	return tops
}

// copyWanted checks and reads the entries whose top-level names are wanted.
func (r remote) copyWanted(ctx context.Context, entries []entry, wanted map[string]bool) (*content, error) {
	c := &content{}
	var chosen []entry
	leftOut := map[string]bool{}
	for _, e := range entries {
		top := topOf(e.name)
		switch {
		case isReserved(top):
			leftOut[top] = true
		case !wanted[top] && !wanted[""]:
			// No resource refers to it.
		case strings.Contains("/"+e.name, "/."):
			// Hidden files are never copied: a .gitignore or .gitattributes would change what the project commits, and how.
			if wanted[top] && path.Base(e.name) != ".gitkeep" {
				leftOut[e.name] = true
			}
		default:
			chosen = append(chosen, e)
		}
	}
	if err := checkEntries(chosen); err != nil {
		return nil, err
	}
	for _, e := range chosen {
		if e.mode == modeExecutable {
			c.executable = append(c.executable, e.name)
		}
	}
	c.leftOut = slices.Sorted(maps.Keys(leftOut))
	var err error
	c.files, err = r.read(ctx, chosen)
	return c, err
}

// isReserved reports whether a top-level name belongs to the user's machine or to a single project,
// such as the policy or the trust store. Those are never copied from a layer.
func isReserved(top string) bool {
	reserved := []string{"policy.toml", "trust", "tokens", "config.local.toml", "layers", resources.LayerLockFile}
	return slices.Contains(reserved, fold(top))
}

// fold returns the same key for names that some file systems treat as equal: those that differ in case or Unicode form.
func fold(name string) string { return norm.NFC.String(cases.Fold().String(name)) }

// checkEntries returns an error if the files are too many or too large, or could not be
// copied unchanged on every operating system. It needs only their listing, not their content.
func checkEntries(entries []entry) error {
	if len(entries) > maxLayerFiles {
		return tooLarge("the layer has %d files, and the limit is %d", len(entries), maxLayerFiles)
	}
	var total int64
	seen := map[string]entry{}
	for _, e := range entries {
		total += e.size
		switch err := resources.ValidLayerFile(e.name); {
		case err != nil:
			return resources.CodeInvalid.Errorf("in the layer, %v", err).WithHint("rename it in the layer's repository")
		case e.mode == modeLink:
			return resources.CodeInvalid.Errorf("the layer's %s is a symbolic link", e.name).WithHint("commit the file itself in the layer's repository")
		case e.mode == modeSubmodule:
			return resources.CodeInvalid.Errorf("the layer's %s is a submodule", e.name).WithHint("commit its files, or add it as a layer of its own")
		case e.size > resources.MaxFileBytes:
			return tooLarge("the layer's %s is larger than the limit of %d MiB", e.name, resources.MaxFileBytes>>20)
		case total > maxLayerBytes:
			return tooLarge("the layer is larger than the limit of %d MiB", maxLayerBytes>>20)
		}
		if err := claimName(seen, e); err != nil {
			return err
		}
	}
	return nil
}

// claimName records in seen the folded names of a file and of the folders above it.
// It returns an error if another file or folder already has one of them.
func claimName(seen map[string]entry, e entry) error {
	for e.name != "." {
		twin, taken := seen[fold(e.name)]
		isSameFolder := twin == e && e.mode == modeFolder
		if taken && !isSameFolder {
			return resources.CodeInvalid.Errorf("the layer has %s and %s, which some file systems take for one name", twin.name, e.name).
				WithHint("rename one of them in the layer's repository")
		}
		seen[fold(e.name)] = e
		e = entry{name: path.Dir(e.name), mode: modeFolder}
	}
	return nil
}

func tooLarge(format string, args ...any) error {
	return resources.CodeTooLarge.Errorf(format, args...).WithHint("keep programs and data that are large in packages of their own")
}
