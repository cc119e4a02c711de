package mcptest

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// addOffers adds the resources test://note and test://logo, the template test://users/{name}, and the prompt greet(name).
func addOffers(s *mcp.Server) {
	serve := func(contents mcp.ResourceContents) mcp.ResourceHandler {
		return func(_ context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			reply := contents
			reply.URI = req.Params.URI
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{&reply}}, nil
		}
	}
	s.AddResource(&mcp.Resource{URI: "test://note", Name: "note", Description: "A note."},
		serve(mcp.ResourceContents{Text: "Buy milk."}))
	s.AddResource(&mcp.Resource{URI: "test://logo", Name: "logo"},
		serve(mcp.ResourceContents{MIMEType: "image/png", Blob: []byte("png")}))
	s.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: "test://users/{name}", Name: "user"},
		serve(mcp.ResourceContents{Text: "A user."}))

	greet := &mcp.Prompt{Name: "greet", Description: "Greets someone.",
		Arguments: []*mcp.PromptArgument{{Name: "name", Required: true}}}
	s.AddPrompt(greet, func(_ context.Context, req *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		content := &mcp.TextContent{Text: "Greet " + req.Params.Arguments["name"] + "."}
		return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: content}}}, nil
	})
}

// form is what the tool ask wants to know. Its fields are not in alphabetical order.
const form = `{"type":"object","required":["name"],"properties":{
	"name":{"type":"string","title":"Your name","minLength":2},
	"age":{"type":"integer","minimum":0,"default":30},
	"color":{"type":"string","oneOf":[{"const":"r","title":"Red"},{"const":"g","title":"Green"}]}}}`

// addAsking adds the tools that turn to the client. The SDK asks in the way of the session's revision.
func addAsking(s *mcp.Server) {
	addAsker(s, "ask", &mcp.ElicitParams{Message: "Who are you?", RequestedSchema: json.RawMessage(form)})
	addAsker(s, "visit", &mcp.ElicitParams{Mode: "url", Message: "Pay here.", URL: "http://127.0.0.1:1/pay", ElicitationID: "1"})
	addAsker(s, "roots", &mcp.ListRootsParams{})
	addAsker(s, "sample", &mcp.CreateMessageParams{
		MaxTokens: 1,
		Messages:  []*mcp.SamplingMessage{{Role: "user", Content: &mcp.TextContent{Text: "Hi."}}},
	})

	work := &mcp.Tool{Name: "work", Description: "Reports two steps of progress.", InputSchema: json.RawMessage(takesAnything)}
	s.AddTool(work, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		for i, step := range []string{"reading", "writing"} {
			if token := req.Params.GetProgressToken(); token != nil {
				progress := &mcp.ProgressNotificationParams{ProgressToken: token, Progress: float64(i + 1), Total: 2,
					Message: step}
				_ = req.Session.NotifyProgress(ctx, progress)
			}
		}
		return text("worked", nil)
	})
	add(s, "wait", "Logs, waits to be cancelled, and then adds a line to a file.", takesPath, waitForCancel)
	add(s, "quit", "Adds a line to a file, if given one, answers, and exits with status 3.", takesAnything, quit)
}

// addAsker adds a tool that asks the client for one input, and returns the answer as JSON.
func addAsker(s *mcp.Server, name string, request mcp.InputRequest) {
	tool := &mcp.Tool{Name: name, Description: "Asks the client.", InputSchema: json.RawMessage(takesAnything)}
	s.AddTool(tool, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		response, answered := req.Params.InputResponses[name]
		if !answered {
			return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{name: request}}, nil
		}
		data, err := json.Marshal(response)
		return text(string(data), err)
	})
}

func waitForCancel(ctx context.Context, in arguments) (*mcp.CallToolResult, error) {
	log.Print("waiting for the database")
	<-ctx.Done()
	return text("", appendTo(in.Path, "cancelled\n"))
}

func quit(_ context.Context, in arguments) (*mcp.CallToolResult, error) {
	_ = appendTo(in.Path, in.Text+"\n")
	time.AfterFunc(50*time.Millisecond, func() { os.Exit(3) })
	return text("bye", nil)
}
