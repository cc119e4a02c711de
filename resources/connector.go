package resources

import (
	"strings"

	"github.com/agt/agt/resources/internal/tree"
)

// Connector is [connectors.TYPE.NAME].
type Connector struct {
	Origin Origin `json:"-"`
	// Type is "filesystem", "git", "s3" or "script".
	Type             string   `json:"type"`
	Root             string   `json:"root"`
	IncludeGlobs     []string `json:"include_globs,omitempty"`
	ExcludeGlobs     []string `json:"exclude_globs,omitempty"`
	FollowSymlinks   bool     `json:"follow_symlinks"`
	RespectGitignore bool     `json:"respect_gitignore"`
	MaxFileBytes     int64    `json:"max_file_bytes,omitempty"`
	// TextOnly turns off the reading of documents such as PDFs.
	TextOnly bool `json:"text_only,omitempty"`

	// These belong to a git repository.
	URL    string `json:"url,omitempty"`
	Branch string `json:"branch,omitempty"`

	// These belong to an S3 bucket.
	Bucket      string `json:"bucket,omitempty"`
	Prefix      string `json:"prefix,omitempty"`
	Region      string `json:"region,omitempty"`
	EndpointURL string `json:"endpoint_url,omitempty"`

	// These belong to a Lua script.
	Script     *Script  `json:"script,omitempty"`
	AllowHosts []string `json:"allow_hosts,omitempty"`
	AllowEnv   []string `json:"allow_env,omitempty"`
}

// Folder returns what the keys of an S3 connector's objects begin with: nothing, or its prefix and a slash.
func (c *Connector) Folder() string {
	folder := strings.TrimSuffix(strings.TrimPrefix(c.Prefix, "/"), "/")
	if folder == "" {
		return ""
	}
	return folder + "/"
}

// Address returns the bucket, folder and server of an S3 connector, for people.
func (c *Connector) Address() string {
	address := "s3://" + c.Bucket + "/" + c.Folder()
	if c.EndpointURL != "" {
		address += " at " + c.EndpointURL
	}
	return address
}

// WithScript returns a copy of a script connector that has src as its script. It does not run it.
func (c *Connector) WithScript(src Source) (*Connector, Diagnostics) {
	connector := *c
	script := *c.Script
	connector.Script = &script
	reader := readScript(src, &script, "connector", "scan(config)")
	return &connector, reader.diagnostics
}

func (c *configParser) connector(n *tree.Node, kind string) *Connector {
	connector := &Connector{Type: kind, Root: ".", RespectGitignore: true}
	if kind == "script" {
		script := c.script(n, "allow_hosts", "allow_env")
		connector.Script = &script
		c.decode(n.Get("allow_hosts"), &connector.AllowHosts)
		c.decode(n.Get("allow_env"), &connector.AllowEnv)
	} else {
		c.decode(n, connector)
		c.checkConnector(n)
	}
	connector.Origin = c.origin(n, connector)
	return connector
}

func (c *configParser) checkConnector(n *tree.Node) {
	// git would take such a value for an option.
	for _, key := range []string{"url", "branch"} {
		if v := n.Get(key); v != nil && strings.HasPrefix(v.Text, "-") {
			c.errorf(v.Start, "", `%s cannot start with "-"`, key)
		}
	}
	// The bucket and the region become part of a host name, where any other character could lead to another host.
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	if v := n.Get("bucket"); v != nil && strings.Trim(v.Text, plain+".") != "" {
		c.errorf(v.Start, "give the name alone, with no s3://, and put a folder in prefix", "%q is not the name of a bucket", v.Text)
	}
	if v := n.Get("region"); v != nil && strings.Trim(v.Text, plain) != "" {
		c.errorf(v.Start, "a server's address belongs in endpoint_url", "%q is not a region, such as eu-west-1", v.Text)
	}
}
