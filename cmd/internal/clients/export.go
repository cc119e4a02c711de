package clients

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/agt/agt/resources"
)

// ExportRequest says what to put into a client's project file.
type ExportRequest struct {
	Host
	// Old is what the file holds so far.
	Old     []byte
	Servers []*resources.Server
	// Written is [Export.Written] of the last export to this file.
	Written map[string]string
	// NoLauncher starts every server directly, which Claude Code then gets right only from the project's root.
	NoLauncher bool
}

// Export is a client's file with agt's servers in it.
type Export struct {
	Data []byte
	// Changed names the entries that were added, brought up to date or removed.
	Changed []string
	// Removed names those of them whose server is gone.
	Removed []string
	// Notes say what the client cannot express.
	Notes []string
	// Written holds the version of each of agt's entries, by its key. With it the
	// next export knows which entries are its own to remove.
	Written map[string]string
}

// Export puts servers into the project file of claude, cursor or vscode. Other
// entries, unknown keys and comments stay, and so does each value that
// importing would turn into the one wanted, such as a literal secret or a VS
// Code input.
func (c Client) Export(request ExportRequest) (Export, error) {
	file, err := c.open(request.Host, request.Old)
	if err != nil {
		return Export{}, err
	}
	result := Export{Data: request.Old, Changed: []string{}, Removed: []string{}, Notes: []string{}, Written: map[string]string{}}
	named := Names(request.Servers)
	for _, name := range slices.Sorted(maps.Keys(named)) {
		key := cmp.Or(file.keys[name], name)
		w := writer{editor: file.servers().enter(key), client: c.Name, key: key}
		w.theirs = cmp.Or(file.imported[key], &resources.Server{})
		w.ours = file.importer.withoutSecrets(named[name], w.note)
		if c.Name == "claude" && !request.NoLauncher {
			w.folder = launchFolder(w.ours)
		}
		if w.update() {
			result.Changed = append(result.Changed, key)
		}
		for _, note := range w.notes {
			result.Notes = append(result.Notes, key+": "+note)
		}
		result.Written[key] = ""
	}
	file.removeStale(request.Written, &result)
	if len(result.Changed) > 0 {
		result.Data = savedLike(request.Old, file.root.Pack())
		if file, err = c.open(request.Host, result.Data); err != nil {
			return Export{}, err
		}
	}
	for key := range result.Written {
		result.Written[key] = file.version(key)
	}
	return result, nil
}

// clientFile is a client's project file, open for editing.
type clientFile struct {
	root hujson.Value
	// key holds the servers. It is empty if they stand at the top.
	key      string
	importer Importer
	// imported is what importing would make of each entry, by its key; nil for one with problems.
	imported map[string]*resources.Server
	// keys finds an entry by the name that it would be imported under.
	keys map[string]string
}

func (c Client) open(h Host, data []byte) (*clientFile, error) {
	if isBlank(data) {
		data = []byte("{}\n")
	}
	name := c.ProjectFiles[0]
	// The converter goes first, because it holds the text to limits that hujson lacks.
	converter := resources.ServerConverter{Cwd: "${project}", Home: h.Home, Client: c.Name, Dir: h.Root}
	entries, problems := converter.All(resources.Source{File: name, Data: data})
	if len(problems) > 0 {
		return nil, problems
	}
	f := &clientFile{key: c.key, importer: Importer{Host: h}, imported: map[string]*resources.Server{}, keys: map[string]string{}}
	content, err := resources.DecodeText(data)
	if err == nil {
		f.root, err = hujson.Parse([]byte(content))
	}
	if err != nil {
		f.root, err = hujson.Parse([]byte(content + "\n")) // a last comment needs its line end
	}
	if err != nil {
		return nil, problemIn(name, "the file must hold a JSON object")
	}
	servers := member(&f.root, c.key)
	if servers != nil && object(servers) == nil {
		return nil, problemIn(name, c.key+" must be an object")
	}
	if servers == nil && c.Name == "claude" && len(entries) > 0 && member(&f.root, entries[0].Key) != nil {
		f.key = ""
		servers = &f.root
	}
	for _, entry := range entries {
		if member(servers, entry.Key) == nil {
			continue // it stands where this client does not look
		}
		f.imported[entry.Key] = f.importer.adopt(entry, func(string, ...any) {})
		// Of several entries that import under one name, the first is the one imported.
		f.keys[entry.Name] = cmp.Or(f.keys[entry.Name], entry.Key)
	}
	return f, nil
}

// servers returns an editor of the object that holds the servers.
func (f *clientFile) servers() editor {
	if f.key == "" {
		return newEditor(&f.root)
	}
	return newEditor(&f.root).enter(f.key)
}

// version tells whether an entry has been changed. It does not depend on any secret.
func (f *clientFile) version(key string) string {
	if f.imported[key] == nil {
		return ""
	}
	return Version(f.imported[key])
}

// removeStale removes the entries that an earlier export wrote and this one
// does not, unless somebody has since made them their own.
func (f *clientFile) removeStale(earlier map[string]string, result *Export) {
	for _, key := range slices.Sorted(maps.Keys(earlier)) {
		_, wanted := result.Written[key]
		_, present := f.imported[key]
		switch {
		case wanted || !present:
		case earlier[key] == "" || earlier[key] != f.version(key):
			note := key + ": agt no longer has this server, but its entry was changed by hand, and stays"
			result.Notes = append(result.Notes, note)
		default:
			f.servers().remove(key)
			result.Changed = append(result.Changed, key)
			result.Removed = append(result.Removed, key)
		}
	}
}

// savedLike gives text the line ends and UTF-8 mark of an earlier file.
func savedLike(old, text []byte) []byte {
	if bytes.Contains(old, []byte("\r\n")) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	if bom := []byte("\ufeff"); bytes.HasPrefix(old, bom) {
		return append(bom, text...)
	}
	return text
}
