package codex

import (
	"bytes"
	"encoding/json"
	"testing"
)

func FuzzEvents(f *testing.F) {
	f.Add([]byte(`a banner
{"type":"thread.started","thread_id":"t"}
{"type":"item.started","item":{"id":"1","type":"command_execution","command":"ls"}}
{"type":"item.completed","item":{"id":"1","type":"command_execution","exit_code":0,"aggregated_output":"a"}}
{"type":"item.completed","item":{"id":"2","type":"file_change","changes":[{"path":"a"}]}}
{"type":"item.completed","item":{"id":"3","type":"mcp_tool_call","arguments":{"a":1},"result":{"content":[{"text":"b"}]}}}
{"type":"item.completed","item":{"id":"4","type":"agent_message","text":"Done."}}
{"type":"turn.completed","usage":{"input_tokens":1}}`))
	f.Add([]byte(`{"type":"error","message":"m"}` + "\n" + `{"type":"turn.failed"}`))
	f.Fuzz(func(t *testing.T, stream []byte) {
		started := map[string]bool{}
		folded := turn{started: map[string]bool{}, observe: func(event Event) error {
			if call := event.Started; call != nil {
				if started[call.ID] || !json.Valid(call.Arguments) || call.Arguments[0] != '{' {
					t.Errorf("started %+v", call)
				}
				started[call.ID] = true
			}
			if call := event.Finished; call != nil && !started[call.ID] {
				t.Errorf("finished %+v, which never started", call)
			}
			return nil
		}}
		for line := range bytes.Lines(stream) {
			if folded.handle(line) != nil {
				return
			}
		}
	})
}
