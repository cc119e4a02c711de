package mcpclient

import (
	"encoding/json"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Progress is a server's word on how far a request has come.
type Progress struct {
	Server string
	// About names the tool, resource or prompt.
	About string
	// Total is 0 where the server does not know it.
	Done, Total float64
	// Message is one short line, or empty.
	Message string
}

// progressNotice is the parameters of notifications/progress.
type progressNotice struct {
	Token    string  `json:"progressToken"`
	Progress float64 `json:"progress"`
	Total    float64 `json:"total"`
	Message  string  `json:"message"`
}

// followProgress returns the metadata that asks for a request's progress, if anyone wants it.
func (d *dialer) followProgress(about string, sent *delivery) mcp.Meta {
	if d.opts.Progress == nil {
		return nil
	}
	// A random token would look like a credential, and be masked in a trace.
	sent.progressToken = strconv.FormatInt(d.progressTokens.Add(1), 10)
	sent.onProgress = func(n progressNotice) {
		d.opts.Progress(Progress{
			Server:  d.server.Ref(),
			About:   about,
			Done:    n.Progress,
			Total:   n.Total,
			Message: d.secrets.line(n.Message),
		})
	}
	return mcp.Meta{"progressToken": sent.progressToken}
}

// progress passes a notice to the request that it is about, if that still waits.
func (s *screen) progress(params json.RawMessage) {
	var notice progressNotice
	if len(params) > maxInputBytes || json.Unmarshal(params, &notice) != nil || notice.Token == "" {
		return
	}
	var report func(progressNotice)
	s.mu.Lock()
	for _, w := range s.waiting {
		if w.sent.progressToken == notice.Token {
			report = w.sent.onProgress
		}
	}
	s.mu.Unlock()
	if report != nil {
		report(notice)
	}
}
