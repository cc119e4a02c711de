package model_test

import (
	"context"
	"fmt"

	"github.com/agt/agt/engine/model"
)

// parrot answers with what it was last told.
type parrot struct{}

func (parrot) Generate(_ context.Context, req model.Request) (model.Response, error) {
	text := req.Messages[len(req.Messages)-1].Text()
	return model.Response{Message: model.Message{Role: model.RoleAssistant, Parts: []model.Part{{Text: text}}}}, nil
}

func ExampleModel() {
	var m model.Model = parrot{}
	question := model.Message{Role: model.RoleUser, Parts: []model.Part{{Text: "All aboard?"}}}
	response, err := m.Generate(context.Background(), model.Request{Messages: []model.Message{question}})
	fmt.Println(response.Message.Text(), len(response.Message.Calls()), err)
	// Output: All aboard? 0 <nil>
}
