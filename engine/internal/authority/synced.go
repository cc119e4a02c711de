package authority

import (
	"cmp"
	"strings"

	"github.com/agt/agt/resources"
)

// synced compares what a sync does with the host's credentials, variables and
// network. That happens whether or not any agent can read the source.
func (c *comparison) synced() {
	c.subject = resources.ID{Kind: resources.KindConfig, Name: "sync"}
	wasAll, nowAll := c.before.snapshot.Config.Connectors, c.after.snapshot.Config.Connectors
	for _, name := range keys(wasAll, nowAll) {
		was, now := wasAll[name], nowAll[name]
		switch cmp.Or(was, now).Type {
		case "s3":
			c.bucket(name, was, now)
		case "script":
			c.connectorScript(name, was, now)
		}
	}
}

func (c *comparison) bucket(name string, was, now *resources.Connector) {
	switch {
	case now == nil:
		c.narrow(at(was.Origin), "no longer uses your AWS credentials for the source %s", name)
	case was == nil:
		c.widen(at(now.Origin), "now uses your AWS credentials to read %s, as the source %s", location(now), name)
	case location(was) != location(now):
		const format = "now uses your AWS credentials to read %s, as the source %s (was %s)"
		c.moved(!isPartOf(now, was), at(now.Origin, bucketKey(was, now)), format, location(now), name, location(was))
	}
}

// bucketKey names the first setting in which two S3 connectors differ.
func bucketKey(was, now *resources.Connector) string {
	switch {
	case was.EndpointURL != now.EndpointURL:
		return "endpoint_url"
	case was.Region != now.Region:
		return "region"
	case was.Bucket != now.Bucket:
		return "bucket"
	}
	return "prefix"
}

func (c *comparison) connectorScript(name string, was, now *resources.Connector) {
	if now == nil {
		c.narrow(at(was.Origin), "no longer runs %s for the source %s", location(was), name)
		return
	}
	if now.Script.File == "" {
		// It cannot be ranked, since the file may be there on the machine that syncs.
		if was == nil || was.Script.File != "" || was.Origin.Version != now.Origin.Version {
			c.widen(at(now.Origin, "path"), "now names %s for the source %s, and it cannot be read", location(now), name)
		}
		return
	}
	if was == nil {
		c.widen(at(now.Origin), "now runs %s for the source %s", location(now), name)
		// Its hosts, variables and settings are all new.
		was = &resources.Connector{Script: &resources.Script{Source: now.Script.Source}}
	}
	asTool := func(connector *resources.Connector) *resources.ScriptTool {
		return &resources.ScriptTool{
			Origin: connector.Origin, Name: "the source " + name, Script: *connector.Script,
			AllowHosts: connector.AllowHosts, AllowEnv: connector.AllowEnv,
		}
	}
	c.scriptTool(asTool(was), asTool(now))
}

// isPartOf reports whether one S3 connector reads only objects that another reads.
func isPartOf(inner, outer *resources.Connector) bool {
	// Globs start at the prefix, so below a deeper prefix they can match other objects.
	sameMatches := anywhere(outer.IncludeGlobs) && anywhere(outer.ExcludeGlobs)
	return bucketKey(outer, inner) == "prefix" && strings.HasPrefix(inner.Folder(), outer.Folder()) && sameMatches
}
