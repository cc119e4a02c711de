package engine_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"testing/fstest"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/engine/model"
)

func Example() {
	dir, err := os.MkdirTemp("", "project")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	err = os.CopyFS(dir, fstest.MapFS{
		".ctx/config.toml":        {Data: []byte("[models.default]\nprovider = 'scripted'\nmodel = 'demo'")},
		".ctx/agents/reader.toml": {Data: []byte("[agent]\nname = 'reader'\ntools = ['workspace.read']\n[prompt]\nsystem = 'Read.'")},
		"timetable.txt":           {Data: []byte("The first ferry leaves at 06:40.")},
	})
	if err != nil {
		log.Fatal(err)
	}

	script := enginetest.Script(enginetest.Call("workspace.read", `{"path": "timetable.txt"}`), enginetest.Echo())
	e, err := engine.Open(dir, engine.Options{Providers: map[string]model.Provider{"scripted": script.Provider}, NoGlobal: true})
	if err != nil {
		log.Fatal(err)
	}
	defer e.Close()
	run, err := e.Runs().Start(context.Background(), "reader", "When is the first ferry?", engine.RunOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.Status, run.Output)
	// Output:
	// completed timetable.txt (lines 1-1 of 1)
	// 1	The first ferry leaves at 06:40.
}
