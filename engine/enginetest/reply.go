package enginetest

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"

	"github.com/agt/agt/engine/model"
)

var (
	finishReasons     = map[model.Stop]string{model.StopDone: "stop", model.StopLength: "length", model.StopRefusal: "content_filter"}
	incompleteReasons = map[model.Stop]string{model.StopLength: "max_output_tokens", model.StopRefusal: "content_filter"}
)

func replyChat(w http.ResponseWriter, req httpRequest, resp model.Response) {
	message, finish := object{"role": "assistant", "content": resp.Message.Text()}, finishReasons[resp.Stop]
	var calls []object
	for i, call := range resp.Message.Calls() {
		calls = append(calls, object{"index": i, "id": call.ID, "type": "function",
			"function": object{"name": call.Tool, "arguments": call.Arguments}})
	}
	if calls != nil {
		message["tool_calls"] = calls
		if resp.Stop == model.StopDone {
			finish = "tool_calls"
		}
	}
	in, out := resp.Usage.InputTokens, resp.Usage.OutputTokens
	usage := object{"usage": object{"prompt_tokens": in, "completion_tokens": out, "total_tokens": in + out}}
	completion := func(kind string, choice object) object {
		return object{"id": "chatcmpl-script", "object": kind, "created": 1, "model": req.Model,
			"choices": []object{with(choice, object{"index": 0})}}
	}
	if !req.Stream {
		writeJSON(w, http.StatusOK, with(completion("chat.completion", object{"message": message, "finish_reason": finish}), usage))
		return
	}
	writeEvent(w, completion("chat.completion.chunk", object{"delta": message, "finish_reason": nil}))
	writeEvent(w, with(completion("chat.completion.chunk", object{"delta": object{}, "finish_reason": finish}), usage))
	_, _ = io.WriteString(w, "data: [DONE]\n\n")
}

// replyOllama sends one chunk, which is a whole answer and a whole stream alike.
func replyOllama(w http.ResponseWriter, req httpRequest, resp model.Response) {
	calls := []object{}
	for _, call := range resp.Message.Calls() {
		var arguments any = call.Arguments
		if json.Valid([]byte(call.Arguments)) {
			arguments = json.RawMessage(call.Arguments)
		}
		calls = append(calls, object{"id": call.ID, "function": object{"name": call.Tool, "arguments": arguments}})
	}
	writeJSON(w, http.StatusOK, object{
		"model":             req.Model,
		"message":           object{"role": "assistant", "content": resp.Message.Text(), "tool_calls": calls},
		"done":              true,
		"done_reason":       finishReasons[resp.Stop],
		"prompt_eval_count": resp.Usage.InputTokens,
		"eval_count":        resp.Usage.OutputTokens,
	})
}

func replyResponses(w http.ResponseWriter, req httpRequest, resp model.Response) {
	id := fmt.Sprintf("script_%d", len(req.Input))
	output := []object{}
	for _, part := range resp.Message.Parts {
		output = append(output, outputItem(id, part))
	}
	in, out := resp.Usage.InputTokens, resp.Usage.OutputTokens
	status := "completed"
	response := object{"id": "resp_" + id, "object": "response", "created_at": 1, "model": req.Model, "output": output,
		"usage": object{"input_tokens": in, "output_tokens": out, "total_tokens": in + out,
			"input_tokens_details": object{"cached_tokens": 0}, "output_tokens_details": object{"reasoning_tokens": 0}}}
	if resp.Stop != model.StopDone {
		status, response["incomplete_details"] = "incomplete", object{"reason": incompleteReasons[resp.Stop]}
	}
	response["status"] = status
	if !req.Stream {
		writeJSON(w, http.StatusOK, response)
		return
	}

	sequence := 0
	send := func(kind string, event object) {
		writeEvent(w, with(event, object{"type": "response." + kind, "sequence_number": sequence}))
		sequence++
	}
	send("created", object{"response": with(response, object{"status": "in_progress", "output": []object{}, "usage": nil})})
	for i, part := range resp.Message.Parts {
		item := output[i]
		at := object{"output_index": i, "item_id": item["id"]}
		if part.Call != nil {
			send("output_item.added", with(at, object{"item": with(item, object{"status": "in_progress", "arguments": ""})}))
			send("function_call_arguments.delta", with(at, object{"delta": part.Call.Arguments}))
			send("function_call_arguments.done", with(at, object{"arguments": part.Call.Arguments}))
		} else {
			send("output_item.added", with(at, object{"item": with(item, object{"status": "in_progress", "content": []object{}})}))
			at["content_index"] = 0
			send("content_part.added", with(at, object{"part": outputText("")}))
			send("output_text.delta", with(at, object{"delta": part.Text}))
			send("output_text.done", with(at, object{"text": part.Text}))
			send("content_part.done", with(at, object{"part": outputText(part.Text)}))
		}
		send("output_item.done", object{"output_index": i, "item": item})
	}
	send(status, object{"response": response})
}

func outputItem(id string, part model.Part) object {
	if call := part.Call; call != nil {
		return object{"type": "function_call", "id": "fc_" + call.ID, "status": "completed",
			"call_id": call.ID, "name": call.Tool, "arguments": call.Arguments}
	}
	return object{"type": "message", "id": "msg_" + id, "status": "completed",
		"role": "assistant", "content": []object{outputText(part.Text)}}
}

func outputText(text string) object {
	return object{"type": "output_text", "text": text, "annotations": []object{}}
}

// with returns a copy of base with more keys.
func with(base, more object) object {
	merged := maps.Clone(base)
	maps.Copy(merged, more)
	return merged
}
