package mcpclient

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/agt/agt/engine/internal/proc"
	"github.com/agt/agt/engine/internal/secret"
	"github.com/agt/agt/resources"
)

// command is how a stdio server is started.
type command struct {
	path, dir string
	args, env []string
}

func (d *dialer) resolveCommand() error {
	c := &d.command
	c.path = strings.ReplaceAll(d.server.Command, "${project}", d.opts.Root)
	c.dir = filepath.Clean(strings.ReplaceAll(d.server.Cwd, "${project}", d.opts.Root))
	for i, arg := range d.server.Args {
		flag, _, _ := strings.Cut(arg, "=")
		if !strings.HasPrefix(flag, "-") && i > 0 {
			flag = d.server.Args[i-1]
		}
		value, err := d.expand("args", arg, strings.HasPrefix(flag, "-") && namesCredential(flag))
		if err != nil {
			return err
		}
		c.args = append(c.args, value)
	}
	c.env = proc.BaseEnv(d.opts.Environ)
	for _, name := range slices.Sorted(maps.Keys(d.server.Env)) {
		value, err := d.expand("env."+name, d.server.Env[name], namesCredential(name))
		if err != nil {
			return err
		}
		if namesCredential(name) && secret.Plausible(value) {
			d.secrets.credential(value)
		}
		c.env = append(c.env, name+"="+value)
	}
	return nil
}

func (d *dialer) resolveRemote() error {
	endpoint, err := d.resolveURL()
	if err != nil {
		return err
	}
	header, err := d.resolveHeaders()
	if err != nil {
		return err
	}
	d.remote = &remote{url: endpoint, header: header}
	if d.server.OAuth.IsMachine() {
		d.remote.tokens, err = d.newMachine(endpoint)
		return err
	}
	if d.opts.TokenDir != "" && header.Get("Authorization") == "" {
		d.remote.account = newAccount(d.opts.TokenDir, endpoint, d.secrets)
	}
	d.remote.tokens = d.remote.account
	return nil
}

func (d *dialer) resolveURL() (*url.URL, error) {
	text, err := d.expand("url", d.server.URL, false)
	if err != nil {
		return nil, err
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil {
		return nil, d.failure(stepStart, problem{
			text: "with its variables filled in, url is not an http or https URL without a user name",
			hint: "check the variables that url names in " + d.server.Origin.File,
		})
	}
	for name, values := range u.Query() {
		if namesCredential(name) {
			d.secrets.credential(values[0])
		}
	}
	return u, nil
}

func (d *dialer) resolveHeaders() (http.Header, error) {
	header := http.Header{}
	for _, name := range slices.Sorted(maps.Keys(d.server.HTTPHeaders)) {
		value, err := d.expand("the header "+name, d.server.HTTPHeaders[name], namesCredential(name))
		if err != nil {
			return nil, err
		}
		if namesCredential(name) {
			d.secrets.credential(value[strings.LastIndex(strings.TrimSpace(value), " ")+1:])
		}
		header.Set(name, strings.TrimSpace(value))
	}
	for _, name := range slices.Sorted(maps.Keys(d.server.EnvHTTPHeaders)) {
		value, err := d.credential("the header "+name, d.server.EnvHTTPHeaders[name])
		if err != nil {
			return nil, err
		}
		header.Set(name, value)
	}
	if variable := d.server.BearerTokenEnvVar; variable != "" {
		value, err := d.credential("bearer_token_env_var", variable)
		if err != nil {
			return nil, err
		}
		header.Set("Authorization", "Bearer "+value)
	}
	for name := range header {
		if !httpguts.ValidHeaderFieldValue(header.Get(name)) {
			return nil, d.failure(stepStart, problem{
				text: fmt.Sprintf("the value of the header %s holds a line break or another control character", name),
				hint: "check the variable that it comes from",
			})
		}
	}
	return header, nil
}

// credential reads a variable that must have a value.
func (d *dialer) credential(field, variable string) (string, error) {
	value, _ := proc.LookupEnv(d.opts.Environ, variable)
	if value = strings.TrimSpace(value); value == "" {
		return "", d.failure(stepStart, problem{
			text: fmt.Sprintf("%s needs the environment variable %s, which is not set or is empty", field, variable),
			hint: fmt.Sprintf("set %s where agt runs", variable),
		})
	}
	d.secrets.credential(value)
	return value, nil
}

// expand fills in variables in one pass, so that a value is never expanded in turn.
func (d *dialer) expand(field, text string, sensitive bool) (string, error) {
	expanded, err := resources.Expand(text, func(name string) (string, bool) {
		switch {
		case name == "project":
			return d.opts.Root, true
		case (name == "cwd" || name == "workspace") && d.command.dir != "":
			return d.command.dir, true
		}
		value, ok := proc.LookupEnv(d.opts.Environ, name)
		if (sensitive || namesCredential(name)) && !filepath.IsAbs(value) || resources.Mask(value) != value {
			d.secrets.credential(value)
		} else if len(proc.BaseEnv([]string{name + "="})) == 0 {
			d.secrets.variable(name, value)
		}
		return value, ok
	})
	if err != nil {
		return "", d.failure(stepStart, problem{
			text: fmt.Sprintf("%s: %v", field, err),
			hint: "set the variable where agt runs, or give it a default in " + d.server.Origin.File + ": ${NAME:-value}",
		})
	}
	return expanded, nil
}

// Check fails if a variable or the program that the server needs is missing, or if
// the host requires a sandbox that it lacks. It starts and contacts nothing.
func Check(server *resources.Server, opts Options) error {
	d, err := newDialer(server, opts)
	if err == nil && server.Transport == resources.TransportStdio {
		_, err = d.box()
		if err == nil {
			_, err = proc.LookPath(d.command.path, d.command.dir, d.command.env)
		}
	}
	return err
}
