package run

import (
	"net/http"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/resources"
)

const (
	// MaxAttachmentBytes bounds an image, at what model APIs accept once it is encoded. Text is bounded as input is.
	MaxAttachmentBytes = 3 << 20
	// maxAttachedBytes bounds all the attachments of one run.
	maxAttachedBytes = 12 << 20
)

// admitAttachments checks a new run's attachments, and returns them as the journal may keep them.
func (h *Host) admitAttachments(files []journal.Attachment) ([]journal.Attachment, error) {
	var admitted []journal.Attachment
	total := 0
	for _, file := range files {
		total += len(file.Data)
		if total > maxAttachedBytes {
			return nil, resources.CodeTooLarge.Errorf("the attachments are larger than %d MiB together", maxAttachedBytes>>20).
				WithHint("attach fewer files to one message")
		}
		file, err := h.admitAttachment(file)
		if err != nil {
			return nil, err
		}
		admitted = append(admitted, file)
	}
	return admitted, nil
}

func (h *Host) admitAttachment(file journal.Attachment) (journal.Attachment, error) {
	file.Name = h.Secrets().Redact(file.Name)
	file.MIMEType = http.DetectContentType(file.Data)
	if slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, file.MIMEType) {
		if len(file.Data) > MaxAttachmentBytes {
			return file, resources.CodeTooLarge.Errorf("the image %s is larger than %d MiB", file.Name, MaxAttachmentBytes>>20).
				WithHint("scale it down")
		}
		return file, nil
	}
	if len(file.Data) > MaxInputBytes {
		return file, resources.CodeTooLarge.Errorf("the attachment %s is larger than %d MiB", file.Name, MaxInputBytes>>20).
			WithHint("attach a part of it, or let the agent read or search it")
	}
	text, err := resources.DecodeText(file.Data)
	if err != nil || file.MIMEType == "application/pdf" || strings.ContainsRune(text, 0) {
		return file, resources.CodeInvalid.Errorf("the attachment %s is neither text nor an image", file.Name).
			WithHint("attach UTF-8 text, or a PNG, JPEG, GIF or WebP image")
	}
	file.MIMEType = "text/plain"
	file.Data = []byte(h.Secrets().Redact(text))
	return file, nil
}
