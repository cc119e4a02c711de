package mcpclient

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os/exec"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/agt/agt/resources"
)

// step is a stage of connecting. The last, "schema", withholds single tools
// and fails no connection.
type step string

const (
	stepStart     step = "start"
	stepHandshake step = "handshake"
	stepList      step = "list"
)

// problem is a cause, worded to follow the server's name. In its hint,
// {ref} stands for the server's reference.
type problem struct {
	code       resources.Code
	text, hint string
}

func (p *problem) Error() string { return p.text }

func asProblem(err error) *problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	return &problem{text: err.Error()}
}

func (d *dialer) failure(at step, p problem) *resources.Error {
	return &resources.Error{
		Code: string(cmp.Or(p.code, resources.CodeFailed)),
		Message: fmt.Sprintf("MCP server %q failed at step %q: %s",
			d.server.Ref(), at, strings.TrimSpace(d.secrets.clean(p.text))),
		Hint: d.hint(p),
	}
}

func (d *dialer) hint(p problem) string {
	return strings.ReplaceAll(cmp.Or(p.hint, "check its definition in "+d.server.Origin.File), "{ref}", d.server.Ref())
}

// explain turns a failure to connect into the error that a person reads.
func (d *dialer) explain(ctx context.Context, at step, l *link, sent *delivery, err error) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	p, r := d.diagnose(l, sent.state(), err), sent.state()
	switch {
	case d.remote == nil && l.child == nil:
		at, p = stepStart, d.unstartable(err)
	case l.screen.refusal() != nil:
		p = *l.screen.refusal()
	case l.child != nil && l.child.exited() && !l.screen.spoke.Load():
		at, p.text = stepStart, p.text+" before the handshake"
	case ctx.Err() != nil && r.problem == nil:
		p = problem{code: resources.CodeTimeout, text: fmt.Sprintf("it timed out, with no answer within %s", d.startup)}
		p.hint = "if it is only slow, raise startup_timeout_seconds in " + d.server.Origin.File
		if l.child != nil && !l.screen.spoke.Load() {
			p.hint = "check that the command serves MCP on stdio; " + p.hint
		}
	case at == stepHandshake && d.remote != nil && r == receipt{}:
		at = stepStart
	}
	failure := d.failure(at, p)
	if l.child != nil {
		l.close(abortGrace) // so that its last words have been read
		failure.Message += d.quote("stdout", l.child.stray.String(), l.child.stray.Truncated())
		failure.Message += d.stderrSince(l, 0)
	}
	return failure
}

func (d *dialer) unstartable(err error) problem {
	file := d.server.Origin.File
	switch {
	case errors.Is(err, exec.ErrNotFound) && strings.Contains(d.command.path, " "):
		return problem{text: fmt.Sprintf("the command %q was not found", d.command.path),
			hint: `no shell is involved: in ` + file + `, put the program alone in "command", and the rest in "args"`}
	case errors.Is(err, exec.ErrNotFound):
		return problem{text: fmt.Sprintf("the command %q was not found on the PATH", d.command.path),
			hint: "install it, or give its absolute path in " + file}
	case errors.Is(err, fs.ErrPermission):
		return problem{text: fmt.Sprintf("the command %q is not executable", d.command.path),
			hint: `make it executable, or name its interpreter as "command" in ` + file}
	case errors.Is(err, fs.ErrNotExist):
		return problem{text: fmt.Sprintf("the command %q, or the interpreter on its #! line, was not found", d.command.path),
			hint: "a relative path starts at cwd, " + d.command.dir}
	}
	return problem{code: resources.CodeOf(err), text: err.Error(), hint: resources.HintOf(err)}
}

// diagnose finds the most telling cause of a failed request.
func (d *dialer) diagnose(l *link, r receipt, err error) problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return *p
	}
	answer, answered := serverError(err)
	switch {
	case r.problem != nil:
		return *r.problem
	case r.status == http.StatusUnauthorized || r.status == http.StatusForbidden || r.status != 0 && !answered:
		return d.refused(r)
	case answered:
		return problem{text: fmt.Sprintf("it answered with error %d: %s", answer.Code, answer.Message)}
	case l.child != nil && l.child.exited():
		return problem{text: "it ended with " + exitStatus(l.child.process.Wait()),
			hint: "a server gets only a base set of variables: name any others that it needs under \"env\" in " +
				d.server.Origin.File}
	case errors.Is(err, errTooLarge):
		return problem{code: resources.CodeTooLarge, text: errTooLarge.Error()}
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		p := problem{
			text: "the connection failed: " + failed.Err.Error(),
			hint: "check that it is running, and its url in " + d.server.Origin.File,
		}
		if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
			p.hint = "if a private authority signed its certificate, add that to the system's, or name its file in SSL_CERT_FILE"
		}
		return p
	}
	return problem{text: err.Error()}
}

const pathHint = "check the path of its url: most servers listen at /mcp, and older ones at /sse"

func (d *dialer) refused(r receipt) problem {
	p := problem{text: fmt.Sprintf("it answered HTTP %d %s", r.status, http.StatusText(r.status))}
	if body := d.secrets.line(r.body); body != "" {
		p.text += ": " + body
	}
	switch r.status {
	case http.StatusUnauthorized, http.StatusForbidden:
		p.hint = "run `agt mcp login {ref}`; if it takes an API key instead, name the variable in bearer_token_env_var"
		if variable := d.server.BearerTokenEnvVar; variable != "" {
			p.hint = "check the token in " + variable
		} else if d.server.OAuth.IsMachine() {
			p.hint = "check that the client in its oauth settings may use this server, with the scopes that it needs"
		} else if d.remote.header.Get("Authorization") != "" {
			p.hint = "check the Authorization header in " + d.server.Origin.File
		}
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		p.hint = pathHint
	}
	return p
}

// serverError finds the server's own JSON-RPC error. The SDK gives failures
// of its transport the same type.
func serverError(err error) (*jsonrpc.Error, bool) {
	answer, ok := errors.AsType[*jsonrpc.Error](err)
	return answer, ok && (answer.Code != -32005 || answer.Message != "rejected by transport")
}

func exitStatus(err error) string {
	if err == nil {
		return "exit status 0"
	}
	return err.Error()
}

// quote returns the last lines of a stream, to follow a message. cut says that text lacks the stream's start.
func (d *dialer) quote(name, text string, cut bool) string {
	const maxLines = 20
	text = strings.TrimRight(d.secrets.clean(text), " \t\n")
	if cut {
		text = text[min(len(text), 4<<10):] // the cut may have left half a secret
	}
	if text == "" {
		return ""
	}
	all := strings.Split(strings.TrimLeft(text, "\n"), "\n")
	var quoted strings.Builder
	if len(all) > maxLines || cut {
		fmt.Fprintf(&quoted, "\n  the end of its %s:", name)
	} else {
		fmt.Fprintf(&quoted, "\n  its %s:", name)
	}
	for _, line := range all[max(0, len(all)-maxLines):] {
		quoted.WriteString(strings.TrimRight("\n  | "+shorten(line), " "))
	}
	return quoted.String()
}
