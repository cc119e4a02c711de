package journal

import (
	"context"

	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

// A run and the runs that it has delegated to are a tree. Each call that has
// started a child names it, and each child names its parent and its root.

// Delegate adds the run that one of this run's calls starts, and owns it. The
// child and the call's link to it are stored together, so a call never has two.
func (o *Owner) Delegate(ctx context.Context, call string, created Event) (*Owner, Event, error) {
	id := newID()
	unlock, err := o.journal.driver.lock(ctx, id)
	if err != nil {
		return nil, Event{}, err
	}
	created = asFirstEvent(created)
	err = o.append(ctx, []Event{{Type: EventDelegated, Call: call, Child: id}}, func(t tx) error {
		_, err := insertRun(t, id, created)
		return err
	})
	if err != nil {
		unlock(true)
		return nil, Event{}, err
	}
	return &Owner{ID: id, Agent: created.Request.Agent, root: created.Request.Root, journal: o.journal, unlock: unlock}, created, nil
}

// Delegated reports whether another run started this one.
func (o *Owner) Delegated() bool { return o.root != "" }

// RootOf returns the run at the top of a run's tree, which is that run itself unless it was delegated.
func (j *Journal) RootOf(ctx context.Context, id string) (string, error) {
	root := id
	var data string
	const query = `SELECT event FROM runs JOIN events ON run = id WHERE id = ?1 AND kind = 'delegated' AND seq = 0`
	err := j.driver.transact(ctx, read, func(t tx) error {
		return t.query(query, []any{id}, []any{&data}, func() error {
			created, err := decodeEvent(id, 0, data)
			if created.Request != nil {
				root = created.Request.Root
			}
			return err
		})
	})
	return root, err
}

// LoadChildren fills in the Children of a run, and theirs, as [Journal.Load] sees them.
func (j *Journal) LoadChildren(ctx context.Context, run *Record) error {
	run.Children = nil
	for _, call := range run.Calls {
		if call.Child == "" {
			continue
		}
		child, _, err := j.Load(ctx, call.Child)
		if resources.CodeOf(err) == resources.CodeNotFound {
			continue // The tree is being pruned.
		}
		if err != nil {
			return err
		}
		if err := j.LoadChildren(ctx, &child.Record); err != nil {
			return err
		}
		run.Children = append(run.Children, &child.Record)
	}
	return nil
}

// Tree returns the run and all those below it, each before its children.
func (r *Record) Tree() []*Record {
	tree := []*Record{r}
	for _, child := range r.Children {
		tree = append(tree, child.Tree()...)
	}
	return tree
}

// TreeCallsWith is [Record.CallsWith] for the run and all those below it.
func (r *Record) TreeCallsWith(status CallStatus) (calls []*Call) {
	for _, run := range r.Tree() {
		calls = append(calls, run.CallsWith(status)...)
	}
	return calls
}

// TreeUsage adds up the Usage of the run and of all those below it. The cost is unknown if that of any turn is.
func (r *Record) TreeUsage() model.Usage {
	var sum State
	for _, run := range r.Tree() {
		if run.Turns > 0 {
			sum.bill(run.Usage)
		}
	}
	return sum.Usage
}
