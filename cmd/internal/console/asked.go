package console

import (
	"encoding/json"

	"github.com/agt/agt/engine"
)

// asked is a question in a timeline. Answer is empty if there is none, or if it is the next message of the conversation.
type asked struct {
	*engine.Question
	Answer string
}

// askedRows decides which of a run's question events get a row. A delegated run's question is recorded
// again whenever another child stops or goes on, so there are more events than questions.
type askedRows struct {
	run *engine.Run
	// events counts the events so far, by the call and the text of their question.
	events map[[2]string]int
}

// next returns the row for an event's question, or nil if it has had its row. The open
// question gets none either, because the page shows it beside the reply box.
func (rows askedRows) next(question *engine.Question) *asked {
	key := [2]string{question.Call, question.Text}
	earlier := rows.events[key]
	rows.events[key]++
	answers := answersTo(rows.run, question)
	if earlier < len(answers) {
		return &asked{question, answers[earlier]}
	}
	open := rows.run.Question
	isOpen := openQuestion(rows.run) != "" && key == [2]string{open.Call, open.Text}
	if isOpen || earlier > 0 {
		return nil
	}
	return &asked{Question: question}
}

// answersTo returns the answers that a run's question has had, in order. A child may have asked it more than once.
func answersTo(run *engine.Run, question *engine.Question) (answers []string) {
	call := run.Call(question.Call)
	calls := []*engine.Call{call}
	child := childOf(run, call)
	if child != nil {
		calls = callsOf(question.Agent, child)
	}
	for _, call := range calls {
		var arguments struct{ Question string }
		_ = json.Unmarshal([]byte(call.Arguments), &arguments) // a call with other arguments asks nothing
		if arguments.Question == question.Text && call.Status == engine.CallCompleted && call.Result != nil {
			answers = append(answers, call.Result.Text)
		}
	}
	return answers
}

// callsOf returns the calls that an agent has made in a tree of runs.
func callsOf(agent string, top *engine.Run) (calls []*engine.Call) {
	for _, run := range top.Tree() {
		if run.Agent == agent {
			calls = append(calls, run.Calls...)
		}
	}
	return calls
}
