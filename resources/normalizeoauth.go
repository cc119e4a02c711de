package resources

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/agt/agt/resources/internal/tree"
)

// oauth rewrites the login settings of Claude Code, Gemini and opencode ("oauth"), Cursor ("auth") and Codex ("scopes").
func (n *normalizer) oauth(entry *tree.Node) {
	if n.ours {
		return
	}
	given := cmp.Or(entry.Member("oauth"), entry.Member("auth"))
	if given != nil {
		entry.Delete(given)
	}
	settings := given.Valid()
	if scopes := remove(entry, "scopes"); scopes != nil {
		settings = append(settings, scopes)
	}
	ours := put(entry, "oauth", tree.Object, "")
	var dropped []string
	for _, setting := range settings {
		if !n.oauthSetting(ours, setting) {
			dropped = append(dropped, strconv.Quote(given.Key+"."+setting.Key))
		}
	}
	if given != nil && given.Kind == tree.String {
		dropped = append(dropped, strconv.Quote(given.Key))
	}
	if len(dropped) > 0 {
		n.note("left out, having no equivalent: %s", shortList(dropped))
	}
	if len(ours.Children) == 0 {
		entry.Delete(ours)
	}
}

// oauthSetting adds one setting to ours, and reports whether it knew what to do with it.
func (n *normalizer) oauthSetting(ours, setting *tree.Node) bool {
	switch fold(setting.Key) {
	case "clientid":
		if strings.ContainsAny(setting.Text, "${") {
			n.note("the OAuth client id is a variable, and was left out: pass its value to agt mcp login --client-id")
		} else if setting.Text != "" {
			put(ours, "client_id", tree.String, setting.Text)
		}
	case "clientsecret":
		n.note("the OAuth client secret was left out: put it in a variable, and name that to agt mcp login --client-secret-env")
	case "scope", "scopes":
		scopes := put(ours, "scopes", tree.Array, "")
		scopes.Children = setting.Children
		for scope := range strings.FieldsSeq(setting.Text) {
			scopes.Children = append(scopes.Children, &tree.Node{Kind: tree.String, Text: scope, Start: setting.Start})
		}
	case "callbackport": // Claude Code takes only the port, and always uses this address
		return putRedirect(ours, "http://localhost:"+setting.Text+"/callback")
	case "redirecturi":
		return putRedirect(ours, setting.Text)
	case "enabled": // agt logs in only when it is told to
	default:
		return false
	}
	return true
}

func putRedirect(ours *tree.Node, address string) bool {
	if !isLoopbackURL(address) {
		return false
	}
	put(ours, "redirect_uri", tree.String, address)
	return true
}
