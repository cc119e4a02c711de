package journal

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/agt/agt/engine/internal/plainjson"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

// ApprovalState is where a request for approval stands.
type ApprovalState string

// The states of an approval. Expired is never stored: it is worked out from the time. SQL statements
// spell the others out.
const (
	Pending   ApprovalState = "pending"
	Approved  ApprovalState = "approved"
	Denied    ApprovalState = "denied"
	Used      ApprovalState = "used"
	Withdrawn ApprovalState = "withdrawn"
	Expired   ApprovalState = "expired"
)

// ErrApprovalSpent means that an approval could not be used, because it was used up or expired after it was read.
var ErrApprovalSpent = errors.New("the approval is used up or has expired")

// Approval is a request that a person allow one call, once.
type Approval struct {
	ID    string `json:"id"`
	Run   string `json:"run"`
	Agent string `json:"agent"`
	Call  string `json:"call"`
	Tool  string `json:"tool"`
	// Root is set if Run was delegated: the run at the top of its tree, which waits with it.
	Root string `json:"root,omitempty"`
	// Implementation is what Tool is a name for.
	Implementation string `json:"implementation"`
	// Arguments are all that the tool would get, fixed ones included.
	Arguments json.RawMessage `json:"arguments"`
	tool.Preview
	// Rule says why a person is asked.
	Rule      string        `json:"rule"`
	State     ApprovalState `json:"state"`
	CreatedAt time.Time     `json:"created_at"`
	ExpiresAt time.Time     `json:"expires_at"`
	// Reason is what the person who denied the request said.
	Reason string `json:"reason,omitempty"`
}

// Ask stores a request, and the event that says so. digest identifies what
// is approved. If wait is set, the run is then waiting.
func (o *Owner) Ask(ctx context.Context, a Approval, digest string, decision policy.Decision, wait bool) (Approval, error) {
	a.ID = newID()
	a.Run = o.ID
	a.State = Pending
	a.Root = o.root
	// A person reads the arguments, and encoding/json would escape characters such as ">".
	request, err := plainjson.Marshal(a)
	if err != nil {
		return a, err
	}
	asked := Event{Type: EventAsked, Call: a.Call, Approval: a.ID, Decision: &decision}
	if wait {
		asked.Status, asked.Reason = Waiting, ReasonApproval
	}
	return a, o.append(ctx, []Event{asked}, func(t tx) error {
		_, err := t.exec(`INSERT INTO approvals VALUES (?1, ?2, ?3, ?4, `+inOrder("?5", "approvals WHERE digest = ?3")+`, ?6, ?7)`,
			a.ID, a.Run, digest, string(Pending), a.CreatedAt.UnixMicro(), a.ExpiresAt.UnixMicro(), string(request))
		return err
	})
}

func (j *Journal) approvals(ctx context.Context, where string, args ...any) ([]Approval, error) {
	approvals := []Approval{}
	var state, request string
	err := j.driver.transact(ctx, read, func(t tx) error {
		return t.query(`SELECT state, request FROM approvals WHERE `+where, args, []any{&state, &request}, func() error {
			var a Approval
			err := json.Unmarshal([]byte(request), &a)
			a.State = ApprovalState(state)
			if (a.State == Pending || a.State == Approved) && time.Now().After(a.ExpiresAt) {
				a.State = Expired
			}
			approvals = append(approvals, a)
			return err
		})
	})
	return approvals, err
}

// PendingApprovals returns the requests that wait for a person, oldest first.
func (j *Journal) PendingApprovals(ctx context.Context) ([]Approval, error) {
	return j.approvals(ctx, `state = 'pending' AND expires > ?1 ORDER BY created`, time.Now().UnixMicro())
}

// Asking returns the runs that have a request that waits for a person, and their roots.
func (j *Journal) Asking(ctx context.Context) (map[string]bool, error) {
	runs := map[string]bool{}
	var run, request string
	// Only a delegated run's request is read, since a request can hold a long diff.
	const query = `SELECT run, CASE WHEN kind = 'delegated' THEN request ELSE '' END
		FROM approvals JOIN runs ON runs.id = approvals.run WHERE state = 'pending' AND expires > ?1`
	err := j.driver.transact(ctx, read, func(t tx) error {
		return t.query(query, []any{time.Now().UnixMicro()}, []any{&run, &request}, func() error {
			runs[run] = true
			var a Approval
			if json.Unmarshal([]byte(request), &a) == nil {
				runs[a.Root] = true
			}
			return nil
		})
	})
	return runs, err
}

// LatestApproval returns the newest request with this digest. Its state is
// empty if there is none.
func (j *Journal) LatestApproval(ctx context.Context, digest string) (Approval, error) {
	found, err := j.approvals(ctx, `digest = ?1 ORDER BY created DESC LIMIT 1`, digest)
	if len(found) == 0 {
		return Approval{}, err
	}
	return found[0], err
}

// Approval returns the request whose id begins with prefix.
func (j *Journal) Approval(ctx context.Context, prefix string) (Approval, error) {
	id, err := j.find(ctx, "approval", prefix)
	if err != nil {
		return Approval{}, err
	}
	found, err := j.approvals(ctx, `id = ?1`, id)
	if len(found) == 0 {
		return Approval{}, errors.Join(err, NotFound("approval", prefix))
	}
	return found[0], err
}

// Decide makes a pending request Approved or Denied. The first answer stands.
func (j *Journal) Decide(ctx context.Context, prefix string, state ApprovalState) (Approval, error) {
	return j.DecideBecause(ctx, prefix, state, "")
}

// DecideBecause is Decide with the person's reason, which is kept with the request.
func (j *Journal) DecideBecause(ctx context.Context, prefix string, state ApprovalState, reason string) (Approval, error) {
	a, err := j.Approval(ctx, prefix)
	if err != nil {
		return a, err
	}
	a.Reason = reason
	request, err := plainjson.Marshal(a)
	if err != nil {
		return a, err
	}
	var changed int64
	err = j.driver.transact(ctx, writeSynced, func(t tx) (err error) {
		changed, err = t.exec(`UPDATE approvals SET state = ?2, request = ?4 WHERE id = ?1 AND state = 'pending' AND expires > ?3`,
			a.ID, string(state), time.Now().UnixMicro(), string(request))
		return err
	})
	if err != nil || changed == 1 {
		a.State = state
		return a, err
	}
	a, err = j.Approval(ctx, a.ID)
	if err != nil {
		return a, err
	}
	return a, resources.CodeConflict.Errorf("approval %s is already %s", a.ID, a.State).
		WithHint("`agt approval list` lists those that wait")
}

func useApproval(t tx, id string, now time.Time) error {
	n, err := t.exec(`UPDATE approvals SET state = 'used' WHERE id = ?1 AND state = 'approved' AND expires > ?2`, id, now.UnixMicro())
	if err == nil && n == 0 {
		return ErrApprovalSpent
	}
	return err
}

// withdrawApprovals takes back a run's open requests. It leaves those of served calls, which outlive
// the process that asked.
func withdrawApprovals(t tx, run string) error {
	_, err := t.exec(`UPDATE approvals SET state = 'withdrawn' WHERE run = ?1 AND state IN ('pending', 'approved')
		AND NOT EXISTS (SELECT 1 FROM runs WHERE id = ?1 AND kind = 'served')`, run)
	return err
}

// Withdraw takes back a request that is no longer needed.
func (j *Journal) Withdraw(ctx context.Context, id string) error {
	return j.driver.transact(ctx, write, func(t tx) error {
		_, err := t.exec(`UPDATE approvals SET state = 'withdrawn' WHERE id = ?1 AND state IN ('pending', 'approved')`, id)
		return err
	})
}
