package changes

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/safegit"
	"github.com/agt/agt/layering/gitdir"
)

// copyBlobs copies to the store the versions that only git holds, since git may
// drop them later. It returns the changes without those that turn out to be none.
func (h Host) copyBlobs(ctx context.Context, root string, changes []change) []change {
	var wanted []*state
	for i := range changes {
		for _, s := range []*state{&changes[i].Before, &changes[i].After} {
			if s.Held == inGit && s.Size <= maxFileBytes {
				wanted = append(wanted, s)
			}
		}
	}
	if len(wanted) > 0 {
		if err := h.fetch(ctx, root, wanted); err != nil {
			h.Warn("undo will lack copies of some files: " + err.Error())
		}
	}
	return slices.DeleteFunc(changes, func(c change) bool { return c.Before == c.After })
}

func (h Host) fetch(ctx context.Context, root string, wanted []*state) error {
	g, err := safegit.Open(ctx, gitdir.Find(root).Top, h.Environ)
	if err != nil {
		return err
	}
	var ids strings.Builder
	for _, s := range wanted {
		fmt.Fprintf(&ids, "%x\n", s.Ref)
	}
	answers, output := io.Pipe()
	defer answers.Close()
	go func() {
		output.CloseWithError(g.Stream(ctx, strings.NewReader(ids.String()), output, "cat-file", "--batch"))
	}()
	reader := bufio.NewReader(answers)
	for _, s := range wanted {
		if err := h.storeBlob(reader, s); err != nil {
			return err
		}
	}
	_, err = io.Copy(io.Discard, reader)
	return err
}

// storeBlob reads one answer of git cat-file. A blob that is missing, or is not the file, leaves s as it is.
func (h Host) storeBlob(answers *bufio.Reader, s *state) error {
	header, err := answers.ReadString('\n')
	if err != nil || strings.HasSuffix(header, " missing\n") {
		return err
	}
	var name string
	var size int64
	if _, err := fmt.Sscanf(header, "%s blob %d", &name, &size); err != nil {
		return fmt.Errorf("git cat-file answered %q", header)
	}
	if size > maxFileBytes {
		_, err := io.CopyN(io.Discard, answers, size+1)
		return err
	}
	data := make([]byte, size+1)
	if _, err := io.ReadFull(answers, data); err != nil {
		return err
	}
	data = data[:size]
	if size != s.Size {
		// The file was checked out under a setting that has since been removed.
		data = bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
	}
	if int64(len(data)) != s.Size {
		return nil
	}
	id, err := h.store().PutFrom(bytes.NewReader(data))
	if err == nil {
		s.Held = inStore
		s.Ref = string(id)
	}
	return err
}
