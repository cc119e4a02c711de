package console

import (
	"net/http"

	"github.com/agt/agt/resources"
)

// The browser keeps what is typed in a form as a draft: see static/drafts.js. The server has two jobs in that.
// It says whether a draft is free of credentials, and so may outlive its tab. And it hands back the
// receipt, which identifies a draft, of each form that it has accepted, so that the browser can delete the draft.

const (
	maxReceipts     = 20
	maxReceiptBytes = 80
)

// screenDraft answers "plain" if no field of a draft holds a credential that agt knows, or what looks like one.
func (c *Console) screenDraft(w http.ResponseWriter, r *http.Request) {
	isPlain := r.ParseForm() == nil
	for _, values := range r.PostForm {
		for _, value := range values {
			isPlain = isPlain && resources.Mask(c.engine.Redact(value)) == value
		}
	}
	w.Header().Set("Content-Type", "text/plain")
	if isPlain {
		_, _ = w.Write([]byte("plain")) // this fails only if the browser has gone
	}
}

// accept records the receipt of a form that has succeeded, so that any later page can delete its draft.
func (c *Console) accept(r *http.Request) {
	receipt := r.PostFormValue("receipt")
	if receipt == "" || len(receipt) > maxReceiptBytes {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// Old receipts are dropped by reslicing, because callers of accepted may still be reading them.
	c.receipts = append(c.receipts, receipt)
	c.receipts = c.receipts[max(0, len(c.receipts)-maxReceipts):]
}

// accepted returns the latest receipts. The caller must not change them.
func (c *Console) accepted() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.receipts
}
