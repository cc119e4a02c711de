// Package lua runs Lua profiles, tools and connectors, each call in a child
// process of this program with bounds on time and memory.
//
// The child holds no authority. It gets no environment, and its Lua has no
// files or network. It asks the parent for whatever a script may do, over
// pipes that carry one JSON value a line, and the parent decides.
package lua

import (
	"encoding/json"
	"time"

	"github.com/agt/agt/resources"
)

const (
	// maxHeap bounds a script's memory.
	maxHeap = 256 << 20
	// maxMessage bounds what a child sends at once, such as a result.
	maxMessage = 16 << 20
	// maxErrorBytes bounds the text of a script's error.
	maxErrorBytes = 16 << 10
	// maxBody bounds the body of an HTTP response.
	maxBody = 8 << 20
	// maxRunning bounds the children of one Runner.
	maxRunning = 8
	// declareSeconds bounds a run of a script's top level alone, which a listing waits for.
	declareSeconds = 5
)

// What a job asks of a script.
const (
	entryDeclare = "declare"
	entryResolve = "resolve"
	entryExecute = "execute"
	entryScan    = "scan"
)

// job is the parent's first message.
type job struct {
	Entry     string
	File      string
	Source    string
	Deadline  time.Time
	Arguments json.RawMessage
	Config    json.RawMessage
}

// message comes from the child: a request if Call is set, else its last word.
type message struct {
	Call  string           `json:",omitempty"`
	Value json.RawMessage  `json:",omitempty"`
	Error *resources.Error `json:",omitempty"`
}

// reply answers a request.
type reply struct {
	Value json.RawMessage `json:",omitempty"`
	Error string          `json:",omitempty"`
}

type searchRequest struct {
	Query   string   `json:"query"`
	Mode    string   `json:"mode"`
	Limit   int      `json:"limit"`
	Source  string   `json:"source"`
	Sources []string `json:"sources"`
	Since   string   `json:"since"`
}

type logRequest struct{ Level, Text string }

type httpRequest struct {
	Method, URL     string
	Headers, Params map[string]string
	Body            []byte
	Timeout         float64
}

type httpResponse struct {
	Status  int
	Headers map[string]string
	Body    []byte
}
