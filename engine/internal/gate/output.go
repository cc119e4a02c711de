package gate

import (
	"fmt"
	"strings"

	"github.com/agt/agt/engine/tool"
)

// maxMediaBytes bounds all the media of one result, at what model APIs accept.
const maxMediaBytes = 3 << 20

// bound masks credentials in a result and keeps it within limit bytes. Text
// is always set. JSON cannot be cut, so past the limit only the text is left.
func (g *Gate) bound(result tool.Result, limit int) tool.Result {
	bounded := tool.Result{Text: g.Secrets.Redact(result.Text), JSON: g.Secrets.RedactJSON(result.JSON)}
	if bounded.Text == "" {
		bounded.Text = string(bounded.JSON)
	}
	if len(bounded.JSON) > limit {
		bounded.JSON = nil
	}
	if len(bounded.Text) <= limit {
		bounded.Seen = result.Seen
	}
	bounded.Text = cut(bounded.Text, limit)
	room := maxMediaBytes
	for _, media := range result.Media {
		if len(media.Data) > room {
			bounded.Text += fmt.Sprintf("\n[left out: %s of %d bytes, which is too large]", media.MIMEType, len(media.Data))
			continue
		}
		room -= len(media.Data)
		bounded.Media = append(bounded.Media, media)
	}
	return bounded
}

// cut shortens text to limit bytes, its marker included where that fits.
func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	marker := fmt.Sprintf("\n[output cut: it had %d bytes]", len(text))
	if limit > 2*len(marker) {
		limit -= len(marker)
	}
	return strings.ToValidUTF8(text[:limit], "") + marker
}
