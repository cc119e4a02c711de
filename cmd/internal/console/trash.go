package console

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/layering/history"
	"github.com/agt/agt/resources"
)

// undoOffer is the offer to bring a resource back from the trash. It describes what a discard, a
// restore or a deletion has left, so that Undo can refuse if it would no longer reverse just that.
// It is kept in the page's address, and so outlasts a restart.
type undoOffer struct {
	resources.ID
	// trashed is a hash of the newest copy in the trash, and onDisk of the files that restoring it would replace.
	trashed, onDisk string
}

// Parameter returns the offer as an address or a form holds it.
func (o undoOffer) Parameter() string { return o.trashed + "-" + o.onDisk + "-" + o.String() }

// undoOffers returns the offers in a request.
func undoOffers(r *http.Request) (offers []undoOffer) {
	for _, parameter := range r.Form["undo"] {
		parts := strings.SplitN(parameter, "-", 3)
		if len(parts) == 3 {
			offers = append(offers, undoOffer{ID: parseID(parts[2]), trashed: parts[0], onDisk: parts[1]})
		}
	}
	return offers
}

// currentOffer describes a resource and its newest copy in the trash, as they are now.
func currentOffer(snapshot *layering.Snapshot, id resources.ID) (undoOffer, error) {
	trashed, err := snapshot.Project.Trashed(id)
	entry, _ := snapshot.Entry(id) // a deleted resource has no files
	names := slices.Clone(entry.Files)
	for _, file := range trashed {
		names = append(names, file.File)
	}
	slices.Sort(names)
	var onDisk []layering.Change
	for _, name := range slices.Compact(names) {
		data, err := snapshot.Project.Read(name)
		if err == nil {
			onDisk = append(onDisk, layering.Change{File: name, Data: data})
		}
	}
	return undoOffer{ID: id, trashed: hashOfFiles(trashed), onDisk: hashOfFiles(onDisk)}, err
}

func hashOfFiles(files []layering.Change) string {
	sum := sha256.New()
	for _, file := range files {
		fmt.Fprintf(sum, "%q %x\n", file.File, sha256.Sum256(file.Data))
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}

// withUndo adds parameters to an address, so that its page offers to undo what has just put the resources in the trash.
func (c *Console) withUndo(address string, ids ...resources.ID) string {
	snapshot := c.engine.Reload()
	query := url.Values{}
	for _, id := range ids {
		offer, _ := currentOffer(snapshot, id) // Undo reports a failure
		query.Add("undo", offer.Parameter())
	}
	return address + "?" + query.Encode()
}

// check fails if the resource or its trash has changed since the offer was made.
func (o undoOffer) check(snapshot *layering.Snapshot) error {
	now, err := currentOffer(snapshot, o.ID)
	var why string
	switch {
	case err != nil:
		return err
	case now.trashed != o.trashed:
		why = "has been changed again, and another version has gone to the trash"
	case now.onDisk != o.onDisk:
		why = "has changed since, and Undo would replace that newer work"
	default:
		return nil
	}
	const hint = "The trash still has every copy, in `data/trash`. `agt restore %s --from trash` brings back the newest."
	return resources.CodeConflict.Errorf("Nothing was undone: %s %s.", o.ID, why).WithHint(fmt.Sprintf(hint, o.ID))
}

// restoreTrashed takes up a page's offers. If one of them no longer holds, it restores nothing.
func (c *Console) restoreTrashed(r *http.Request) (page, error) {
	offers := undoOffers(r)
	snapshot := c.engine.Reload()
	for _, offer := range offers {
		if err := offer.check(snapshot); err != nil {
			return page{}, err
		}
	}
	to := "/resources"
	for _, offer := range offers {
		restored, err := c.engine.History().Restore(r.Context(), offer.ID, history.Trash)
		if err != nil {
			return page{}, err
		}
		c.notify("Restored " + offer.String() + " from the trash.")
		if len(offers) == 1 {
			to = resourceLink(restored.ID)
		}
	}
	return redirect(to)
}
