package run

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/agt/agt/engine/internal/digest"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/loop"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/layering/gitdir"
	"github.com/agt/agt/resources"
)

// Instructions are an agent's system prompt, with the files that it includes as they are now.
type Instructions struct {
	Text string
	// versions are the files' parts of a pin, and leftOut says why any of them is not in Text.
	versions map[string]string
	leftOut  []string
	output   loop.Output
}

func promptFilePart(name string) string { return "prompt file " + name }

// Instructions reads an agent's prompt files, and lists its skills. A file that cannot be read is left out.
func (h *Host) Instructions(snapshot *layering.Snapshot, agent *resources.Agent) Instructions {
	in := Instructions{Text: agent.Prompt.System, versions: map[string]string{}}
	// CLAUDE.md is often a link to AGENTS.md, or a copy of it.
	seen := map[string]bool{"": true}
	for _, name := range agent.Prompt.FileNames() {
		_, text, err := h.Files.Read(name)
		in.versions[promptFilePart(name)] = digest.Of(text)
		if err != nil {
			in.leftOut = append(in.leftOut, fmt.Sprintf("a prompt file of agent %s is left out: %v", agent.Name, err))
		}
		text = strings.TrimSpace(text)
		if !seen[text] {
			in.Text += fmt.Sprintf("\n\n<project_file name=%q>\n%s\n</project_file>", name, h.Secrets().Redact(text))
		}
		seen[text] = true
	}
	in.addSkills(snapshot.SkillsOf(agent), h.Secrets().Redact)
	return in
}

// readPrompt sets the attempt's system prompt. It warns of missing files only at the start of a conversation.
func (a *attempt) readPrompt(state *journal.State) error {
	a.prompt = a.host.Instructions(a.scope.Snapshot, a.scope.Agent)
	if a.scope.Agent.Prompt.Environment {
		a.prompt.Text += environment(a.host.rootOf(state))
	}
	if state.Pin == nil && !state.Continues() {
		for _, warning := range a.prompt.leftOut {
			a.host.Warn(warning)
		}
	}
	return a.readOutputSchema()
}

// readOutputSchema adds the agent's output schema to its prompt and to the pin.
func (a *attempt) readOutputSchema() error {
	agent := a.scope.Agent
	name := agent.Output.Schema
	if name == "" {
		return nil
	}
	_, text, err := a.host.Files.Read(name)
	if err == nil {
		a.prompt.output, err = loop.NewOutput(a.host.Secrets().Redact(text))
	}
	if err != nil {
		return resources.CodeInvalid.Errorf("agent %s cannot use its output schema %s: %v", agent.Name, name, err).
			WithHint("mend the file, or the key at " + agent.Origin.At("agent", "output", "schema").String())
	}
	a.prompt.Text += a.prompt.output.Instructions()
	a.prompt.versions["output schema "+name] = digest.Of(string(a.prompt.output.Schema))
	return nil
}

// environment is part of no pin, so a run can be resumed on another day or
// branch. It has no time of day, which would keep a provider's cache from ever hitting.
func environment(root string) string {
	lines := []string{
		"Date: " + time.Now().Format("Monday, 2006-01-02"),
		"System: " + runtime.GOOS + "/" + runtime.GOARCH,
		"Project root: " + root,
	}
	if branch := branchOf(root); branch != "" {
		lines = append(lines, "Git branch: "+branch)
	}
	return environmentStart + strings.Join(lines, "\n") + environmentEnd
}

const (
	environmentStart = "\n\n<environment>\n"
	environmentEnd   = "\n</environment>"
)

// WithoutEnvironment returns a system prompt as it would be on any day, machine and branch.
func WithoutEnvironment(system string) string {
	start := strings.LastIndex(system, environmentStart+"Date: ")
	if start < 0 {
		return system
	}
	_, after, closed := strings.Cut(system[start:], environmentEnd)
	if !closed {
		return system
	}
	return system[:start] + environmentStart + "(the date, system, root and branch)" + environmentEnd + after
}

func branchOf(root string) string {
	repo := gitdir.Find(root)
	if repo.GitDir == "" {
		return ""
	}
	head, _ := os.ReadFile(filepath.Join(repo.GitDir, "HEAD"))
	branch, onBranch := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: refs/heads/")
	// A repository that keeps its refs in a reftable has this in HEAD.
	if !onBranch || branch == ".invalid" {
		return ""
	}
	return branch
}
