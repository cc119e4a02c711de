package console

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
)

const (
	exchangesPerPage = 20
	maxDiffLines     = 2000
)

// conversation is the page of a run, which also shows the runs that it continues.
type conversation struct {
	*engine.Run
	Exchanges []exchange
	// First is the id of the conversation's first run. It names the reply's draft, which so follows the conversation.
	First string
	// Earlier is the id of the newest run that does not fit on this page. Later has the ids of this run's follow-ups.
	Earlier string
	Later   []string
	// Working is the run's active time up to now.
	Working time.Duration
	// Holdup says why a queued run does not go on.
	Holdup *problem

	// Streamed is what the model has written so far of its turn.
	Streamed string
	// Approvals, Questions and Uncertain are what the person has yet to decide.
	Approvals []engine.Approval
	Questions []*question
	Uncertain []uncertainCall

	// Refused names the form that was refused, such as "reply", and Typed holds its fields.
	Refused string
	Typed   url.Values
	// Warning is set if an undo was refused because of later work. See [laterWorkError].
	Warning string
}

// uncertainCall is a call of the run, or of one below it, that may or may not have taken effect.
type uncertainCall struct {
	*engine.Call
	Run string
}

// exchange is one run of a conversation.
type exchange struct {
	*engine.Run
	Steps    []step
	IsNewest bool
	// Page is the id of the run whose page shows this exchange.
	Page string
	// Changes is nil if the run changed nothing.
	Changes *runChanges
}

// runChanges is what a run did to the project's files.
type runChanges struct {
	engine.RunDiff
	Problem *problem
	// IsCut says that Diff is only the beginning.
	IsCut, CanUndo bool
	Revision       string
}

// Busy reports whether a reply must wait: for the process that has the run, or for a decision.
func (c conversation) Busy() bool {
	return !c.Status.Final() && (c.Live || len(c.Approvals)+len(c.Uncertain) > 0)
}

// OpenQuestion identifies the question that a reply would answer, and is "" if there is none.
func (c conversation) OpenQuestion() string { return openQuestion(c.Run) }

// Thinking reports whether the run waits for its model, and not for a tool.
func (c conversation) Thinking() bool {
	return c.Kind != "served" && c.Status == engine.RunRunning && len(c.CallsWith(engine.CallRunning)) == 0
}

func (c *Console) showRun(r *http.Request) (page, error) {
	return c.conversationPage(r, r.PathValue("id"), nil)
}

func (c *Console) conversationPage(r *http.Request, id string, failure error) (page, error) {
	ctx, runs := r.Context(), c.engine.Runs()
	all, err := runs.Conversation(ctx, id)
	if err != nil {
		return page{}, err
	}
	run := all[len(all)-1].Run
	data := conversation{Run: run, Working: run.ActiveAt(time.Now()), Holdup: c.problem(c.engine.Queue().Holdup(ctx, run))}
	data.First = all[0].Run.ID
	if hidden := len(all) - exchangesPerPage; hidden > 0 {
		data.Earlier = all[hidden-1].Run.ID
		all = all[hidden:]
	}
	for _, one := range all {
		if slices.ContainsFunc(one.Run.Calls, func(call *engine.Call) bool { return call.Child != "" }) {
			withTree, _, err := runs.Get(ctx, one.Run.ID)
			if err != nil {
				return page{}, err
			}
			one.Run.Children = withTree.Children
		}
		data.Exchanges = append(data.Exchanges, exchange{
			Run:      one.Run,
			Steps:    c.withPreviews(ctx, timeline(one.Run, one.Events)),
			IsNewest: one.Run == run,
			Page:     run.ID,
			Changes:  c.changesOf(ctx, one.Run),
		})
	}
	if failure != nil {
		data.Refused = path.Base(r.URL.Path)
		data.Typed = r.PostForm
	}
	if laterWork, ok := errors.AsType[laterWorkError](failure); ok {
		data.Warning = laterWork.warning
	}
	if run.Status.Final() {
		data.Later, err = runs.FollowUps(ctx, run.ID)
		if err != nil {
			return page{}, err
		}
	} else {
		data.Streamed, data.Questions = c.underWay(run.ID)
		data.Uncertain = uncertainIn(run)
	}
	data.Approvals, err = c.engine.Approvals().List(ctx)
	data.Approvals = slices.DeleteFunc(data.Approvals, func(a engine.Approval) bool { return !isInTree(run, a.Run) })
	title := render.Brief(run.Input, 60)
	return page{template: "run", Section: "runs", Title: title, Data: data, Problem: c.problem(failure)}, err
}

func isInTree(top *engine.Run, id string) bool {
	return slices.ContainsFunc(top.Tree(), func(run *engine.Run) bool { return run.ID == id })
}

func uncertainIn(top *engine.Run) (calls []uncertainCall) {
	for _, run := range top.Tree() {
		for _, call := range run.CallsWith(engine.CallUncertain) {
			if !run.Status.Final() {
				calls = append(calls, uncertainCall{call, run.ID})
			}
		}
	}
	return calls
}

// withPreviews adds, to each call that a person has approved or denied, the diff that they saw when they decided.
func (c *Console) withPreviews(ctx context.Context, steps []step) []step {
	for i, s := range steps {
		if s.Call == nil || s.Call.Approval == "" {
			continue
		}
		approval, err := c.engine.Approvals().Get(ctx, s.Call.Approval)
		if err == nil && approval.State != "pending" {
			steps[i].Diff = approval.Diff
		}
	}
	return steps
}

// changesOf returns what a run did to the project's files. It returns nil if the run changed
// nothing, and for a delegated run, whose changes are shown with the root of its tree.
func (c *Console) changesOf(ctx context.Context, run *engine.Run) *runChanges {
	hadEffects := slices.ContainsFunc(run.Calls, func(call *engine.Call) bool { return call.SideEffects })
	changedFiles := run.Files.Added+run.Files.Modified+run.Files.Deleted > 0
	if run.Root != "" || !hadEffects && !changedFiles {
		return nil
	}
	diff, err := c.engine.Runs().Diff(ctx, run.ID)
	if err == nil && len(diff.Changes) == 0 {
		return nil
	}
	changes := &runChanges{RunDiff: diff, Problem: c.problem(err), Revision: revisionOf(run)}
	changes.CanUndo = !run.Live && slices.ContainsFunc(diff.Changes, func(file engine.ChangedFile) bool { return !file.Undone })
	lines := strings.SplitAfterN(diff.Diff, "\n", maxDiffLines+1)
	if len(lines) > maxDiffLines {
		changes.Diff = strings.TrimSuffix(diff.Diff, lines[maxDiffLines])
		changes.IsCut = changes.Diff != diff.Diff
	}
	return changes
}
