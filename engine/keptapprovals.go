package engine

import "sync"

// KeptApprovals makes a person's [AnswerYesToTool] last for a conversation, where it would end with its run.
// The zero value is ready, and is safe for concurrent use.
type KeptApprovals struct{ tools sync.Map }

// Review allows a call whose tool has had that answer, unless the call needs a person each time.
// For any other call it returns what ask does.
func (k *KeptApprovals) Review(approval Approval, ask func() Reply) Reply {
	if approval.NeedsPerson {
		return ask()
	}
	// No event says that a delegate's files have changed, so an answer for its tool lasts for one tree of runs.
	key := [2]string{approval.Tool, approval.Root}
	if _, allowed := k.tools.Load(key); allowed {
		return Reply{Answer: AnswerYesToTool}
	}
	reply := ask()
	if reply.Answer == AnswerYesToTool {
		k.tools.Store(key, true)
	}
	return reply
}

// Observe must see each event. It forgets the tools when the agent's files
// have changed, since a tool of the same name may now do something else.
func (k *KeptApprovals) Observe(event Event) {
	if len(event.Changed) > 0 {
		k.Forget()
	}
}

// Forget makes every tool ask again.
func (k *KeptApprovals) Forget() { k.tools.Clear() }
