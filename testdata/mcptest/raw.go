package mcptest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// Raw is a server with one tool, echo, that answers one method with any bytes
// at all: Head, then Repeat so many Times, then Tail. It reads nothing meanwhile.
// In each, $ID stands for the request's id; in Repeat, $N for a running number.
type Raw struct {
	Method             string
	Head, Repeat, Tail string
	// Times is negative for no end.
	Times int
}

// Args returns the arguments with which Main is this server.
func (r Raw) Args() []string {
	data, _ := json.Marshal(r)
	return []string{"-raw", string(data)}
}

type rawRequest struct {
	ID     json.RawMessage
	Method string
}

func (r Raw) serve(in io.Reader, out io.Writer) {
	for decoder := json.NewDecoder(in); ; {
		var req rawRequest
		if decoder.Decode(&req) != nil {
			return
		}
		if req.ID != nil && req.Method != "" {
			r.answer(out, req)
		}
	}
}

// ServeHTTP sends each line as an event. It never finishes taking the answer to a request of its own.
func (r Raw) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var req rawRequest
	data, _ := io.ReadAll(request.Body)
	switch {
	case json.Unmarshal(data, &req) != nil:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case req.Method == "":
		<-request.Context().Done()
	case req.ID == nil:
		w.WriteHeader(http.StatusAccepted)
	default:
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, "data: ")
		r.answer(events{w}, req)
	}
}

type events struct{ out io.Writer }

func (e events) Write(p []byte) (int, error) {
	_, err := io.WriteString(e.out, strings.ReplaceAll(string(p), "\n", "\n\ndata: "))
	return len(p), err
}

func (r Raw) answer(out io.Writer, req rawRequest) {
	buffered := bufio.NewWriter(out)
	defer buffered.Flush()
	if req.Method != r.Method {
		fmt.Fprintf(buffered, `{"jsonrpc":"2.0","id":%s,%s}`+"\n", req.ID, usualAnswer(req.Method))
		return
	}
	withID := strings.NewReplacer("$ID", string(req.ID)).Replace
	_, err := buffered.WriteString(withID(r.Head))
	repeat := withID(r.Repeat)
	for n := 0; n != r.Times && err == nil; n++ {
		_, err = buffered.WriteString(strings.ReplaceAll(repeat, "$N", strconv.Itoa(n)))
	}
	_, _ = buffered.WriteString(withID(r.Tail) + "\n")
}

func usualAnswer(method string) string {
	switch method {
	case "initialize":
		return `"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"raw","version":"1"}}`
	case "tools/list":
		return `"result":{"tools":[{"name":"echo","inputSchema":{"type":"object"}}]}`
	case "tools/call":
		return `"result":{"content":[{"type":"text","text":"hi"}]}`
	}
	return `"error":{"code":-32601,"message":"no such method"}`
}
