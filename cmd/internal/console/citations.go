package console

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
	"sync"
)

// linkedText is a stretch of text, with an Address if it is a link.
type linkedText struct{ Text, Address string }

// linkPattern matches a web address, or a path with a line or a range of lines.
// It is compiled at first use, so that it does not slow the start of every agt command.
var linkPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`https?://[^\s<>"]*[^\s<>".,;:!?')\]]|([\pL\pN_./@+-]*\.\pL[\pL\pN]*):(\d+)(?:[-–](\d+))?`)
})

// withLinks splits text at its citations and web addresses.
func withLinks(text string) (parts []linkedText) {
	for strings.Contains(text, ":") {
		at := linkPattern().FindStringIndex(text)
		if at == nil {
			break
		}
		found := text[at[0]:at[1]]
		parts = append(parts, linkedText{Text: text[:at[0]]}, linkedText{Text: found, Address: addressOf(found)})
		text = text[at[1]:]
	}
	return append(parts, linkedText{Text: text})
}

// addressOf returns the address for a link that a model wrote: a web page, or a line of a
// document in the console. For any other link, such as one to "javascript:", it returns "".
func addressOf(written string) string {
	if isWebAddress(written) {
		return written
	}
	cited := linkPattern().FindStringSubmatch(written)
	if cited != nil && cited[0] == written {
		return documentLink(cited[1], cited[2], cited[3])
	}
	parsed, err := url.Parse(written)
	if err != nil || parsed.Scheme != "" || parsed.Host != "" || parsed.Path == "" {
		return ""
	}
	from, to, _ := strings.Cut(strings.ReplaceAll(parsed.Fragment, "L", ""), "-")
	return documentLink(parsed.Path, from, to)
}

func isWebAddress(address string) bool {
	return strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://")
}

func documentLink(id, from, to string) string {
	query := url.Values{"id": {id}, "from": {from}, "to": {cmp.Or(to, from)}}
	return "/document?" + query.Encode() + "#L" + from
}
