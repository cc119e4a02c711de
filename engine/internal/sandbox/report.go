package sandbox

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agt/agt/resources"
)

// Report is what a sandbox has kept a program from doing.
type Report struct {
	// RefusedHosts holds each as "host:port".
	RefusedHosts []string `json:"refused_hosts,omitempty"`
	// Notes explain each refusal, and what would allow it.
	Notes []string `json:"sandbox_notes,omitempty"`
}

// String returns the notes as lines, to go before a program's output.
func (r Report) String() string {
	var text strings.Builder
	for _, note := range r.Notes {
		text.WriteString("[agt: " + note + "]\n")
	}
	return text.String()
}

// Report takes out of the project the protected files that the program has made,
// and returns what has been refused since the last report.
func (p *Process) Report() Report {
	select {
	case <-p.Done():
		<-p.emptied
	default:
	}
	var report Report
	for _, r := range p.proxy.takeRefusals() {
		report.RefusedHosts = append(report.RefusedHosts, r.target)
		report.Notes = append(report.Notes, p.box.explain(r))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.working--
	if p.before != nil {
		for _, note := range p.before.restore(p.project, p.project.tree.survey(p.project.root, p.box.Host.getenv)) {
			p.box.Host.warn(note)
			report.Notes = append(report.Notes, note)
		}
	}
	return report
}

// Begin starts another piece of work for a program that lives on, which [Process.Report] ends.
// What the user did to the project while the program was idle is not held against it.
func (p *Process) Begin() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.working++
	if p.before != nil && p.working == 1 {
		p.before = p.box.baselineOf(p.before.writable, p.project.tree.survey(p.project.root, p.box.Host.getenv))
	}
}

// explain words a refusal, with the line that would allow it.
func (b *Box) explain(r refusal) string {
	text := "the sandbox refused a connection to " + r.target + r.why
	var quoted []string
	for _, host := range append(slices.Clone(b.Rules.Network), r.missing) {
		quoted = append(quoted, `"`+host+`"`)
	}
	hosts := "[" + strings.Join(quoted, ", ") + "]"
	// Once a sandbox names a host its tool needs another capability, and an agent without that loses the tool.
	needs := ""
	if len(b.Rules.Network) == 0 {
		needs = "; the agent then needs the permissions network and external_side_effect"
	}
	switch b.Owner.Kind {
	case resources.KindAgent:
		return fmt.Sprintf("%s; to allow it, set network = %s in [agent.sandbox] of %s%s", text, hosts, b.File, needs)
	case resources.KindTool:
		return fmt.Sprintf("%s; to allow it, set network = %s in [sandbox] of %s%s", text, hosts, b.File, needs)
	case resources.KindMCP:
		return fmt.Sprintf(`%s; to allow it, set "network": %s in "sandbox" of %s`, text, hosts, b.File)
	}
	return fmt.Sprintf("%s; a binding of builtin.shell with network = %s in [sandbox] would allow it", text, hosts)
}

func (b *Box) warnOf(r refusal) { b.Host.warn(b.explain(r)) }
