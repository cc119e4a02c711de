package resources

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/agt/agt/resources/internal/tree"
)

// checkFile validates the whole file against its schema.
func (p *parser) checkFile(r *rule) {
	if p.root != nil {
		p.check(p.root, r, "", r)
	}
}

// check validates n against r. Messages call the value name, and top is the schema
// of the whole file. Invalid values are marked as rejected, so that the rest can still be read.
func (p *parser) check(n *tree.Node, r *rule, name string, top *rule) {
	if !hasType(n, r.Type) {
		p.reject(n, p.typeHint(n, r), "%s must be %s, not %s", cmp.Or(name, "the file"), p.typeName(r.Type), p.describe(n))
		return
	}
	switch n.Kind {
	case tree.Object:
		p.checkObject(n, r, name, top)
	case tree.Array:
		p.checkArray(n, r, name, top)
	case tree.String:
		p.checkString(n, r, name)
	case tree.Number:
		p.checkNumber(n, r, name)
	}
}

func (p *parser) reject(n *tree.Node, hint, format string, args ...any) {
	n.Rejected = true
	p.errorf(n.Start, hint, format, args...)
}

func (p *parser) checkObject(n *tree.Node, r *rule, name string, top *rule) {
	meant := p.checkMembers(n.Children, r, name, top)
	for _, key := range r.Required {
		// A mistyped or misplaced key is one mistake, and has been reported.
		if n.Member(key) != nil || meant[key] || p.astray[name] || p.astray[joinKey(name, key)] {
			continue
		}
		what := fmt.Sprintf("key %q", key)
		if name == "" && !p.json && r.Properties[key].Type == "object" {
			what = "table [" + key + "]"
		}
		p.errorf(n.Start, key+": "+r.Properties[key].Description, "missing %s%s", what, p.within(name))
	}
}

// checkMember checks a single member of an object whose rule is r.
func (p *parser) checkMember(member *tree.Node, r *rule, name string, top *rule) {
	p.checkMembers([]*tree.Node{member}, r, name, top)
}

// checkMembers checks the keys and values of an object. It returns what checkKeys does.
func (p *parser) checkMembers(members []*tree.Node, r *rule, name string, top *rule) (meant map[string]bool) {
	// Unknown keys come first, since they explain what is missing further in.
	meant = p.checkKeys(members, r, name, top)
	for _, member := range members {
		if sub := r.ruleOf(member.Key); sub != nil && !member.Rejected {
			p.check(member, sub, joinKey(name, member.Key), top)
		}
	}
	return meant
}

// ruleOf returns the rule for a member of an object, or nil if there is none.
func (r *rule) ruleOf(key string) *rule {
	if sub := r.Properties[key]; sub != nil || r.Additional == nil {
		return sub
	}
	return r.Additional.rule
}

// checkKeys rejects the members whose keys the object cannot have. It returns the known
// keys that were probably meant, so that those are not also reported as missing.
func (p *parser) checkKeys(members []*tree.Node, r *rule, name string, top *rule) (meant map[string]bool) {
	meant = map[string]bool{}
	// lastHome is the table in which the previous key belongs, if that is not this one.
	lastHome := ""
	for _, member := range members {
		if r.PropertyNames != nil {
			if problem, hint := checkFormat(r.PropertyNames.Format, member.Key); problem != "" {
				member.Rejected = true
				p.errorf(member.KeyStart, hint, "%s", problem)
				continue
			}
		}
		if r.Additional == nil || r.ruleOf(member.Key) != nil {
			lastHome = ""
			continue
		}
		member.Rejected = true
		var hint, home string
		if p.errors < maxDiagnostics {
			hint, home = p.keyHint(member.Key, r, top)
		}
		// Several keys in a row that belong in one table are one mistake: its header is missing.
		if home != "" && home == lastHome {
			continue
		}
		lastHome = home
		if home != "" {
			p.astray[home] = true
		}
		for key := range r.Properties {
			if hint == didYouMean(key) {
				meant[key] = true
				p.astray[joinKey(name, key)] = true
			}
		}
		p.errorf(member.KeyStart, hint, "unknown key %q%s", member.Key, p.within(name))
	}
	return meant
}

func joinKey(table, key string) string {
	if table == "" {
		return key
	}
	return table + "." + key
}

// within returns the end of a message that says in which table a key is.
func (p *parser) within(table string) string {
	switch {
	case table == "":
		return ""
	case p.json:
		return " in " + table
	}
	return " in [" + table + "]"
}

// keyHint guesses what an unknown key was meant to be. If the key is right but
// belongs in another table, home is that table.
func (p *parser) keyHint(key string, r, top *rule) (hint, home string) {
	if ours := ourKey(key); r.Properties[ours] != nil {
		return didYouMean(ours), ""
	}
	known := slices.Sorted(maps.Keys(r.Properties))
	if i := slices.IndexFunc(known, func(k string) bool { return fold(k) == fold(key) }); i >= 0 {
		return didYouMean(known[i]), ""
	}
	near := Suggest(key, known)
	if table, ok := top.tableOf(key, ""); ok && !p.json && (near == "" || top != configRule()) {
		if table == "" {
			return fmt.Sprintf("%q belongs at the top level of the file", key), ""
		}
		return fmt.Sprintf("%q belongs in [%s]", key, table), table
	}
	return cmp.Or(near, "the keys here are "+strings.Join(known, ", ")), ""
}

// tableOf returns the first table within r that has a key.
func (r *rule) tableOf(key, name string) (string, bool) {
	if r.Properties[key] != nil {
		return name, true
	}
	for _, sub := range slices.Sorted(maps.Keys(r.Properties)) {
		if table, ok := r.Properties[sub].tableOf(key, joinKey(name, sub)); ok {
			return table, true
		}
	}
	if r.Additional != nil && r.Additional.rule != nil {
		return r.Additional.rule.tableOf(key, joinKey(name, "NAME"))
	}
	return "", false
}

func (p *parser) checkArray(n *tree.Node, r *rule, name string, top *rule) {
	if len(n.Children) < r.MinItems {
		p.reject(n, "name at least one, or remove the key", "%s cannot be an empty list", name)
	}
	if r.Items == nil {
		return
	}
	seen := make(map[string]bool)
	for i, item := range n.Children {
		p.check(item, r.Items, name+"["+strconv.Itoa(i)+"]", top)
		if r.UniqueItems && !item.Rejected {
			if seen[item.Text] {
				p.reject(item, "remove one", "%q is in %s twice", item.Text, name)
			}
			seen[item.Text] = true
		}
	}
}

func (p *parser) checkString(n *tree.Node, r *rule, name string) {
	switch {
	case r.Enum != nil && !slices.Contains(r.Enum, n.Text):
		hint := Suggest(n.Text, r.Enum)
		if ours := ourTransport(n.Text); slices.Contains(r.Enum, ours) {
			hint = didYouMean(ours)
		}
		p.reject(n, hint, "%s must be %s, not %s", name, oneOf(r.Enum), p.describe(n))
	case len(n.Text) < r.MinLength:
		p.reject(n, "", "%s cannot be empty", name)
	case r.Format != "":
		if problem, hint := checkFormat(r.Format, n.Text); problem != "" {
			p.reject(n, hint, "%s: %s", name, problem)
		}
	}
}

func (p *parser) checkNumber(n *tree.Node, r *rule, name string) {
	value, _ := strconv.ParseFloat(n.Text, 64) // out of range is infinite
	switch {
	case r.Minimum != nil && value < *r.Minimum:
		p.reject(n, "", "%s must be at least %s, not %s", name, strconv.FormatFloat(*r.Minimum, 'f', -1, 64), n.Text)
	case r.Maximum != nil && value > *r.Maximum:
		p.reject(n, "", "%s must be at most %s, not %s", name, strconv.FormatFloat(*r.Maximum, 'f', -1, 64), n.Text)
	}
}

func hasType(n *tree.Node, want string) bool {
	if want == "integer" && n.Kind == tree.Number {
		value, _ := strconv.ParseFloat(n.Text, 64)
		return value == math.Trunc(value)
	}
	return want == "" || want == string(n.Kind)
}

func (p *parser) typeName(schemaType string) string {
	switch schemaType {
	case "object":
		if p.json {
			return "an object"
		}
		return "a table"
	case "array":
		return "a list"
	case "integer":
		return "a whole number"
	case "boolean":
		return "true or false"
	}
	return "a " + schemaType
}

// describe shows a short value, and names the type of any other.
func (p *parser) describe(n *tree.Node) string {
	switch {
	case n.Kind == tree.Object || n.Kind == tree.Array || len(n.Text) > 60:
		return p.typeName(string(n.Kind))
	case n.Kind == tree.String:
		return strconv.Quote(n.Text)
	}
	return n.Text
}

// typeHint says how to correct a value of the wrong type, or returns "".
func (p *parser) typeHint(n *tree.Node, r *rule) string {
	_, err := strconv.ParseFloat(n.Text, 64)
	isQuotedNumber := n.Kind == tree.String && err == nil
	switch {
	case n.Kind == tree.Null:
		return "give it a value, or remove it"
	case r.Type == "string" && (n.Kind == tree.Number || n.Kind == tree.Bool):
		return "put it in quotes"
	case r.Type == "array" && n.Kind == tree.String:
		return "put it in brackets: [" + p.describe(n) + "]"
	case r.Type == "boolean" && (n.Text == "true" || n.Text == "false"),
		(r.Type == "integer" || r.Type == "number") && isQuotedNumber:
		return "remove the quotes"
	}
	return ""
}

func oneOf(values []string) string {
	quoted := make([]string, len(values))
	for i, v := range values {
		quoted[i] = strconv.Quote(v)
	}
	if last := len(quoted) - 1; last > 0 {
		return strings.Join(quoted[:last], ", ") + " or " + quoted[last]
	}
	return quoted[0]
}
