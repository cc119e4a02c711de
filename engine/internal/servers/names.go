package servers

import (
	"bytes"
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"

	"github.com/agt/agt/resources"
)

// Names are what can be typed after a server's name. They are kept between
// commands, so that a shell can complete them without starting the server.
type Names struct {
	Tools     map[string][]Parameter `json:"tools"`
	Prompts   map[string][]Parameter `json:"prompts"`
	Resources []string               `json:"resources"`
}

func namesIn(report *Report) Names {
	names := Names{Tools: toolParameters(report.Tools), Prompts: map[string][]Parameter{}}
	for _, prompt := range report.Prompts {
		names.Prompts[prompt.Name] = promptParameters(prompt)
	}
	for _, resource := range report.Resources {
		names.Resources = append(names.Resources, resource.URI)
	}
	return names
}

func toolParameters(tools []resources.RemoteTool) map[string][]Parameter {
	parameters := map[string][]Parameter{}
	for _, t := range tools {
		parameters[t.Name] = ParametersOf(t.InputSchema)
	}
	return parameters
}

// namesFolder is in the project's data folder.
const namesFolder = "mcp"

func namesFile(server *resources.Server) string {
	return filepath.Join(namesFolder, url.PathEscape(server.Ref())+".json")
}

// Names returns what the server last listed, or else the tools of the lock.
func (h Host) Names(server *resources.Server) Names {
	names := decode[Names](h.readNames(server))
	if names.Tools == nil && server.Lock != nil {
		names.Tools = toolParameters(server.Lock.Tools)
	}
	return names
}

func (h Host) readNames(server *resources.Server) []byte {
	if h.Project.CheckDataDir() != nil {
		return nil
	}
	data, _ := h.Project.Read(filepath.Join(h.Project.DataDir(), namesFile(server))) // Without the file there are no names.
	return data
}

func (h Host) rememberTools(server *resources.Server, tools []resources.RemoteTool) {
	names := decode[Names](h.readNames(server))
	names.Tools = toolParameters(tools)
	h.remember(server, names)
}

// remember stores a server's names. It ignores a failure, which only leaves the shell without
// completions. It writes nothing outside a project.
func (h Host) remember(server *resources.Server, names Names) {
	data, _ := json.Marshal(names) // It is plain data.
	data = h.Secrets.RedactJSON(data)
	if _, err := os.Stat(h.Project.Dir); err != nil || bytes.Equal(data, h.readNames(server)) {
		return
	}
	dir, err := h.Project.EnsureDataDir()
	if err != nil {
		return
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return
	}
	defer root.Close()
	_ = root.MkdirAll(namesFolder, 0o700)
	_ = root.WriteFile(namesFile(server), data, 0o600)
}
