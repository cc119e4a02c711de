package loop

import (
	"context"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/secret"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

const smallWindow = 8000

// talker is a model with a small window. It checks each request as an API would, and counts those that a cache would miss.
type talker struct {
	t      *testing.T
	random *rand.Rand
	// callsLeft is how many more calls it makes before it answers input.
	callsLeft int
	input     string
	// failingSummary, if not zero, is the number of the one summary that it fails to give.
	failingSummary int
	// maxTokens, if not zero, is the run's budget, which is expected to end it. Each summary uses 100 tokens.
	maxTokens int

	previous                    []model.Message
	requests, misses, summaries int
}

func (m *talker) Generate(_ context.Context, req model.Request) (model.Response, error) {
	var sent strings.Builder
	for i, message := range req.Messages {
		sent.WriteString(message.Text() + strings.Join(results(req.Messages[i:i+1]), ""))
		if calls := message.Calls(); len(calls) > 0 && req.Messages[i+1].Parts[0].Result.CallID != calls[0].ID {
			m.t.Fatalf("call %s has no result", calls[0].ID)
		}
	}
	if sent.Len() > smallWindow*bytesPerToken {
		return model.Response{}, model.ErrContextWindow
	}
	reply := model.Message{Role: model.RoleAssistant, Parts: []model.Part{{Text: strings.Repeat("a", 200+m.random.IntN(400))}}}
	if len(req.Tools) == 0 {
		m.summaries++
		if m.summaries == m.failingSummary {
			return model.Response{}, model.ErrContextWindow
		}
		// The fact survives only if each summary is given to the next.
		if strings.Contains(sent.String(), "heron") {
			reply.Parts[0].Text += " heron"
		}
		return model.Response{Message: reply, Usage: model.Usage{InputTokens: 100}}, nil
	}

	if !strings.Contains(sent.String(), "heron") || !strings.Contains(sent.String(), m.input) || req.Messages[0].Role != model.RoleUser {
		m.t.Fatalf("at %q, the request has lost the first message's fact, or its own input", m.input)
	}
	m.requests++
	if len(req.Messages) < len(m.previous) || !reflect.DeepEqual(req.Messages[:len(m.previous)], m.previous) && m.previous != nil {
		m.misses++
	}
	m.previous = req.Messages
	if m.callsLeft > 0 {
		m.callsLeft--
		reply.Parts = append(reply.Parts, model.Part{Call: &model.Call{ID: "same", Tool: "read", Arguments: "{}"}})
	}
	return model.Response{Message: reply}, nil
}

// say sends one message after parent, as a new process would.
func (m *talker) say(j *journal.Journal, parent *journal.State, window int) *journal.State {
	ctx := m.t.Context()
	created := journal.Event{Request: &journal.Request{Kind: journal.KindDirect, Input: m.input}}
	if parent != nil {
		created.Request.Parent = parent.ID
		created.Request.Relation = journal.RelationFollowUp
		created.Mark = parent.KeptFrom
	}
	owner, created, err := j.CreateWith(ctx, created)
	must(m.t, err)
	defer owner.Release()
	state := journal.Fold(owner.ID, []journal.Event{created})
	must(m.t, j.Inherit(ctx, state))

	read := tool.New(tool.Tool{Name: "read", Needs: []resources.Capability{resources.ReadOnly}},
		func(context.Context, tool.Call, struct{}) (tool.Result, error) {
			return tool.Result{Text: strings.Repeat("r", m.random.IntN(1200))}, nil
		})
	supervisor := Supervisor{Owner: owner, Secrets: new(secret.Set), Timeout: time.Minute}
	l := Loop{
		Gate:   &gate.Gate{Owner: owner, Secrets: supervisor.Secrets},
		Models: []*Model{{Model: m, ContextWindow: window}},
		Tools:  gate.Tools{gate.Bind(read, layering.Tool{Name: "read"}, false, policy.Decision{Verdict: policy.Allow})},
		Limits: resources.Execution{MaxTurns: 200, MaxTotalTokens: m.maxTokens},
	}
	must(m.t, supervisor.Supervise(ctx, state, nil, func(ctx context.Context) (Stop, error) { return l.Advance(ctx, state) }))
	if state.Status != journal.Completed && m.maxTokens == 0 {
		m.t.Fatalf("at %q the run is %s: %s", m.input, state.Status, state.Detail)
	}
	return state
}

func TestALongConversationIsShortenedRarelyAndKeepsItsThread(t *testing.T) {
	for name, window := range map[string]int{"known window": smallWindow, "unknown window": 0, "overstated window": 10 * smallWindow} {
		t.Run(name, func(t *testing.T) {
			j := newBench(t).journal
			m := &talker{t: t, random: rand.New(rand.NewPCG(1, 2)), input: "Remember the heron."}
			state := m.say(j, nil, window)
			for n := range 40 {
				m.input = fmt.Sprintf("Message %d.", n)
				m.callsLeft = m.random.IntN(4)
				if n == 20 {
					m.callsLeft = 100 // too many for the window, in one run
				}
				state = m.say(j, state, window)
			}
			if m.summaries == 0 || m.misses > m.requests/10 {
				t.Errorf("%d summaries; %d of %d requests changed the start", m.summaries, m.misses, m.requests)
			}
			exchanges, err := j.Exchanges(t.Context(), state.ID)
			must(t, err)
			if len(exchanges) != 41 || len(state.Earlier()) >= 40 {
				t.Errorf("the journal has %d runs, of which the last message read %d", len(exchanges), len(state.Earlier()))
			}
		})
	}
}

func TestASummaryReadsAllOfALongMessage(t *testing.T) {
	// The first message takes most of the window, and several requests to summarise.
	const words = smallWindow * 2 / 3
	for before := 0; before <= words; before += words / 8 {
		for failing := range 3 {
			t.Run(fmt.Sprintf("after %d words, summary %d fails", before, failing), func(t *testing.T) {
				j := newBench(t).journal
				m := &talker{t: t, random: rand.New(rand.NewPCG(1, 2)), failingSummary: failing}
				m.input = strings.Repeat("the ", before) + "heron " + strings.Repeat("the ", words-before)
				state := m.say(j, nil, smallWindow)
				m.input = strings.Repeat("and ", words/4)
				state = m.say(j, state, smallWindow)
				m.input = "Go on."
				m.say(j, state, smallWindow)
				if m.summaries < 2 {
					t.Errorf("%d requests for a summary", m.summaries)
				}
			})
		}
	}
}

func TestABudgetEndsALongSummary(t *testing.T) {
	j := newBench(t).journal
	m := &talker{t: t, random: rand.New(rand.NewPCG(1, 2)), input: "heron " + strings.Repeat("the ", smallWindow*2/3)}
	state := m.say(j, nil, smallWindow)
	m.input = strings.Repeat("and ", smallWindow/6)
	m.maxTokens = 100
	if state = m.say(j, state, smallWindow); state.Reason != journal.ReasonMaxTokens || m.summaries != 1 {
		t.Errorf("after %d summaries the run is %s (%s)", m.summaries, state.Status, state.Reason)
	}
}

func TestATranscriptCutsAMessageBetweenCharacters(t *testing.T) {
	for _, said := range []string{strings.Repeat("鷺", 200), strings.Repeat("a line\n", 100), strings.Repeat("é word ", 100)} {
		message := model.Message{Role: model.RoleUser, Parts: []model.Part{{Text: said}}}
		var read string
		for _, e := range transcribe([]journal.Step{{Message: message}}, 100) {
			label, piece, _ := strings.Cut(strings.TrimSuffix(e.text, "\n\n"), "\n")
			if !strings.HasPrefix(label, "[user") || len(piece) > 100 || !utf8.ValidString(piece) {
				t.Errorf("an entry is %q", e.text)
			}
			read += piece
		}
		if read != said {
			t.Errorf("%q is read as %q", said, read)
		}
	}
}
