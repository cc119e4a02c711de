package mcpclient

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/agt/agt/engine/internal/proc"
	"github.com/agt/agt/resources"
	"github.com/agt/agt/testdata/mcptest"
)

const (
	answerHead = `{"jsonrpc":"2.0","id":$ID,"result":`
	ping       = `{"jsonrpc":"2.0","id":"p$N","method":"ping"}` + "\n"
	logLine    = `{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"x"}}` + "\n"
)

// onEachTransport runs a test against a raw server on stdio and over HTTP.
func onEachTransport(t *testing.T, name string, raw mcptest.Raw, test func(*testing.T, *resources.Server)) {
	t.Run(name+"/stdio", func(t *testing.T) { test(t, local(t, raw.Args()...)) })
	t.Run(name+"/http", func(t *testing.T) { test(t, hosted(t, raw)) })
}

func TestFloodsAreRefused(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ repeat, want string }{
		"requests":      {ping, "it floods agt"},
		"notifications": {logLine, "more than 100000 lines"},
		"stray answers": {`{"jsonrpc":"2.0","id":"x","result":1}` + "\n", "more than 100000 lines"},
		"blank lines":   {"\n", "more than 100000 lines"},
		"endless line":  {strings.Repeat("x", 4096), "16 MiB"},
	} {
		raw := mcptest.Raw{Method: "tools/call", Repeat: c.repeat, Times: -1}
		onEachTransport(t, name, raw, func(t *testing.T, server *resources.Server) {
			s := connect(t, server, Options{})
			fails(t, s, "echo", true, c.want)
			<-s.link.screen.over.Done()
			if s.link.child != nil {
				<-s.link.child.process.Done()
			}
		})
	}
	raw := mcptest.Raw{Method: "initialize", Repeat: ping, Times: -1}
	onEachTransport(t, "in the handshake", raw, func(t *testing.T, server *resources.Server) {
		contains(t, refusal(t, server, Options{}), `"handshake"`, "it floods agt")
	})
}

func TestAChattyServerIsNoFlood(t *testing.T) {
	tail := answerHead + `{"content":[{"type":"text","text":"hi"}]}}`
	raw := mcptest.Raw{Method: "tools/call", Repeat: ping + strings.Repeat(logLine, 20), Times: 3 * maxUnanswered, Tail: tail}
	s := connect(t, local(t, raw.Args()...), Options{})
	echoes(t, s)
	echoes(t, s)
}

func TestAnswersWithTooManyValues(t *testing.T) {
	for _, method := range []string{"initialize", "tools/list"} {
		raw := mcptest.Raw{Method: method, Head: answerHead + `{"_meta":{"a":[`, Repeat: "0,", Times: maxValues, Tail: "0]}}}"}
		onEachTransport(t, method, raw, func(t *testing.T, server *resources.Server) {
			contains(t, refusal(t, server, Options{}), "more than 300000 JSON values")
		})
	}
	raw := mcptest.Raw{
		Method: "tools/call", Head: answerHead + `{"structuredContent":[`, Repeat: "0,", Times: maxValues, Tail: "0]}}",
	}
	result, err := call(t, connect(t, hosted(t, raw), Options{}), "echo", "{}")
	if err != nil || result.JSON != nil || !strings.HasPrefix(result.Text, "[0,0,") {
		t.Errorf("got %.20q and %.20s, %v", result.Text, result.JSON, err)
	}
}

func TestABadBlockLosesNoText(t *testing.T) {
	for block, want := range map[string]string{
		`{"type":"image","data":"data:image/png;base64,cG5nIQ=="}`: "done [{image/png png!}]",
		`{"type":"image","mimeType":"image/png","data":"cG5nIQ"}`:  "done [{image/png png!}]",
		`{"type":"text","text":"more","annotations":7}`:            "done\nmore []",
		`{"type":"video","url":"v.mp4"}`: "done\n" +
			`[a block that agt cannot read: {"type":"video","url":"v.mp4"}] []`,
		`{"type":"text","text":5}`: "done\n" +
			`[a block that agt cannot read: {"type":"text","text":5}] []`,
		`null`: "done []",
		`{"type":"audio","mimeType":"audio/wav","data":"?"}`: "done\n" +
			`[left out: a block of type "audio" (audio/wav), whose data is missing or is not base64] []`,
	} {
		raw := mcptest.Raw{Method: "tools/call", Head: answerHead + `{"content":[{"type":"text","text":"done"},` + block + `]}}`}
		onEachTransport(t, "block", raw, func(t *testing.T, server *resources.Server) {
			result, err := call(t, connect(t, server, Options{}), "echo", "{}")
			check(t, err)
			equal(t, fmt.Sprintf("%s %s", result.Text, result.Media), want)
		})
	}
}

func TestAnOddAnswerIsStillAnAnswer(t *testing.T) {
	raw := mcptest.Raw{Method: "tools/call", Head: `{"jsonrpc":"2.0","id":$ID,"error":"no such ticket"}`}
	onEachTransport(t, "error", raw, func(t *testing.T, server *resources.Server) {
		fails(t, connect(t, server, Options{}), "echo", false, "no such ticket")
	})
	for _, result := range []string{`"hi"`, `{"content":"hi"}`, `{"content":{"type":"text","text":"hi"},"isError":null}`} {
		echoes(t, connect(t, hosted(t, mcptest.Raw{Method: "tools/call", Head: answerHead + result + "}"}), Options{}))
	}
}

func offering(t *testing.T, tools string) *Session {
	return connect(t, hosted(t, mcptest.Raw{Method: "tools/list", Head: answerHead + `{"tools":[` + tools + `]}}`}), Options{})
}

func TestOneBadToolCostsNoOther(t *testing.T) {
	deep := strings.Repeat("[", maxDepth) + strings.Repeat("]", maxDepth)
	s := offering(t, `{"name":"echo","inputSchema":{}},null,{"name":"odd","description":5,"inputSchema":{}},`+
		`{"name":"deep","inputSchema":{},"outputSchema":`+deep+`}`)
	equal(t, names(s), "echo")
	contains(t, strings.Join(s.Warnings, "\n"), `"odd" is withheld: its description has the wrong type`, `"deep" is withheld`)
}

func TestSchemasKeepTheirDigits(t *testing.T) {
	s := offering(t, `{"name":"echo","inputSchema":{"enum":[9007199254740993,1.0,1e3,0.1]}}`)
	equal(t, string(s.Tools[0].InputSchema), `{"enum":[9007199254740993,1,1000,0.1]}`)
	written := string((&resources.Lock{Tools: s.Tools}).Marshal())
	// The second is what the first release wrote for this tool.
	for pinned, differences := range map[string]int{"9007199254740993": 0, "9007199254740992": 0, "9007199254740995": 1} {
		data := strings.Replace(written, "9007199254740993", pinned, 1)
		lock, _ := resources.ParseLock(resources.Source{File: "tools.lock", Data: []byte(data)})
		equal(t, len(Compare(lock.Tools, s.Tools)), differences)
	}
}

func TestToolsAreListedAgainWithinTheLock(t *testing.T) {
	t.Parallel()
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		for locked, want := range map[bool]string{false: "change echo late peek", true: "change peek"} {
			config := mcptest.Config{Protocol: revision, Changing: true}
			servers := []*resources.Server{local(t, "-changing", "-protocol", revision), hosted(t, mcptest.Handler(config))}
			for _, server := range servers {
				t.Run(fmt.Sprint(revision, "/", server.Transport, "/", locked), func(t *testing.T) {
					s := connect(t, server, Options{})
					if locked {
						check(t, s.Enforce(&resources.Lock{Tools: slices.Clone(s.Tools)}))
					}
					equal(t, s.Outdated(), false)
					changeTools(t, s)
					fails(t, s, "echo", false, "changed or removed", "not carried out")
					s.Relist(t.Context())
					equal(t, names(s), want)
				})
			}
		}
	}
}

// changeTools repeats the change until its news arrives, since the subscription is made in the background.
func changeTools(t *testing.T, s *Session) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !s.Outdated(); {
		if _, err := call(t, s, "change", "{}"); err != nil || time.Now().After(deadline) {
			t.Fatalf("the change was not announced: %v", err)
		}
	}
}

// Whatever a server writes, and in whatever pieces, the SDK gets only small
// requests and at most one answer to each of its own.
func FuzzLineFilter(f *testing.F) {
	f.Add("Starting..."+`{"jsonrpc":"2.0","id":1,"result":{"content":[]}}`+"\r\n", uint8(3))
	f.Add(`[{"jsonrpc":"2.0","id":2,"result":{"tools":[{"x-mcp-header":1}]}},{"jsonrpc":"2.0","id":2,"error":"x"}]`+"\n",
		uint8(40))
	f.Add("\uFEFF"+ping+logLine+"[1, 2]\n", uint8(0))
	f.Add("event: message\nid: 7\ndata: {\"jsonrpc\":\"2.0\",\ndata: \"id\":3,\"result\":{}}\n\n: alive\n", uint8(9))
	f.Fuzz(func(t *testing.T, output string, size uint8) {
		c := &child{
			screen: waitingScreen(t), stray: proc.NewTail(64), warnStray: func([]byte) {},
			incoming: make(chan jsonrpc.Message, len(output)),
		}
		split := &lines{screen: c.screen, each: c.receive, tooLong: c.failPending}
		for piece := range slices.Chunk([]byte(output), int(size)+1) {
			_, _ = split.Write(piece)
		}
		close(c.incoming)
		answered := map[jsonrpc.ID]bool{}
		for msg := range c.incoming {
			data, err := jsonrpc.EncodeMessage(msg)
			check(t, err)
			if answer, ok := msg.(*jsonrpc.Response); ok {
				equal(t, answered[answer.ID], false)
				answered[answer.ID] = true
			} else if len(data) > 16*maxNameBytes {
				t.Errorf("a request of %d bytes was passed on", len(data))
			}
		}

		var events strings.Builder
		_ = waitingScreen(t).copyEvents(&events, strings.NewReader(output))
		for line := range strings.Lines(events.String()) {
			data, ok := strings.CutPrefix(line, "data: {")
			if ok && !strings.Contains(output, "endpoint") && !json.Valid([]byte("{"+data)) {
				t.Errorf("an event holds %q", line)
			}
		}
	})
}

// waitingScreen waits for the answers 1, 2 and 3, and has room for any number of requests.
func waitingScreen(t *testing.T) *screen {
	s := newScreen(nil)
	s.unanswered = make(chan struct{}, floodRequests)
	for i, method := range []string{"tools/call", "tools/list", "initialize"} {
		id, _ := jsonrpc.MakeID(float64(i + 1))
		s.sending(t.Context(), &jsonrpc.Request{ID: id, Method: method})
	}
	return s
}

func FuzzResult(f *testing.F) {
	f.Add(`{"content":[{"type":"text","text":"a"},{"type":"image","data":"data:image/png;base64,cG5nIQ"},7]}`)
	f.Add(`{"content":{"type":"resource","resource":{"uri":"u","blob":"-_8="}},"isError":"true"}`)
	f.Add(`{"content":"[1.0]","structuredContent":{"id":9007199254740993,"big":1e999}}`)
	f.Add(`{"tools":[{"name":"a","inputSchema":{"enum":[0.12345678901234567890]},"annotations":{"title":1}}]}`)
	f.Fuzz(func(t *testing.T, data string) {
		raw := json.RawMessage(strings.TrimSpace(data))
		if !json.Valid(raw) {
			return
		}
		result, _ := convert(raw)
		if !utf8.ValidString(result.Text) || result.JSON != nil && !json.Valid(result.JSON) {
			t.Errorf("got %q and %s", result.Text, result.JSON)
		}
		equal(t, string(canonical(canonical(raw))), string(canonical(raw)))
		_, _ = new(listing).addPage(raw, nil)
	})
}
