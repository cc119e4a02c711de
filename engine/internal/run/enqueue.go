package run

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/models"
	"github.com/agt/agt/engine/internal/problem"
	"github.com/agt/agt/engine/internal/queue"
	"github.com/agt/agt/resources"
)

const maxKeyBytes = 256

// AdmitQueued is [Host.Admit] for a run that a worker will start later. It also
// checks the agent and the model now, while the person is there to be told.
func (h *Host) AdmitQueued(request journal.Request) (journal.Request, error) {
	snapshot := h.Files.Snapshot()
	if _, err := problem.FindValid(snapshot, resources.KindAgent, request.Agent); err != nil {
		return request, err
	}
	if request.Model != "" {
		if snapshot.Agents[request.Agent].Harness != "" {
			return request, errModelOfCodex(request.Agent)
		}
		if _, err := models.Choose(snapshot, request.Model); err != nil {
			return request, err
		}
	}
	if !isValidKey(request.Key) {
		const rule = "a key is one line of at most %d bytes, and does not begin with %q"
		return request, resources.CodeInvalid.Errorf(rule, maxKeyBytes, queue.ScheduleKeyPrefix).
			WithHint("use a short name for the work, such as issue-1234")
	}
	return h.Admit(request)
}

func isValidKey(key string) bool {
	isOneLine := utf8.ValidString(key) && !strings.ContainsFunc(key, unicode.IsControl)
	return isOneLine && len(key) <= maxKeyBytes && !strings.HasPrefix(key, queue.ScheduleKeyPrefix)
}
