package wire_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/agt/agt/engine/model"
)

func TestARequestDoesNotDependOnThoseBeforeIt(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		server := serve(t, a.answer(a.text("Hi")))
		kept := a.open(t, server.settings())
		random := rand.New(rand.NewPCG(1, 2))
		req := question("mcp.s.echo")
		for step := range 60 {
			req = edited(req, random)
			generate(t, kept, req)
			generate(t, a.open(t, server.settings()), req)
			sent := server.requests()
			got, want := sent[len(sent)-2].body, sent[len(sent)-1].body
			if got != want {
				t.Fatalf("at step %d the model that was kept sent\n%s\nand a new one\n%s", step, got, want)
			}
		}
	})
}

// edited changes a conversation in one of the ways that a run does. It edits results in place.
func edited(req model.Request, random *rand.Rand) model.Request {
	text := fmt.Sprint("mcp.s.echo failed: ", random.Int())
	at := random.IntN(len(req.Messages))
	result := req.Messages[at].Parts[0].Result
	switch choice := random.IntN(9); {
	case choice == 0:
		req.Messages = append(req.Messages, model.Message{Role: model.RoleUser, Parts: []model.Part{{Text: text}}})
	case choice == 1:
		req.Messages = slices.Clone(req.Messages[:at+1])
	case choice == 2 && len(req.Tools) == 1:
		req.Tools = question("mcp.s.echo", "mcp_s_echo").Tools // The first tool gets another name on the wire.
	case choice == 2:
		req.Tools = req.Tools[:1]
	case choice == 3 && result != nil:
		result.Text = text
	case choice == 4 && result != nil:
		result.IsError = !result.IsError
	case choice == 5 && result != nil:
		result.Media = []model.Media{{MIMEType: "image/png", Data: []byte(text)}}
	default:
		req = answered(req, called("mcp.s.echo", fmt.Sprintf(`{"text":%q}`, text)), model.Result{Text: text})
	}
	return req
}
