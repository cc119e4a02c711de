package cli

import (
	"context"
	"fmt"
	"sync"

	"github.com/agt/agt/cmd/internal/console"
	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/cmd/internal/web"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

type consoleCmd struct {
	Bind     string `default:"127.0.0.1:0" placeholder:"ADDR" help:"A loopback address to listen on; a free port by default."`
	NoWorker bool   `help:"Do not run queued and scheduled agents."`
	openFlag
}

func (c consoleCmd) Run(a *app, e *engine.Engine) error {
	if !web.IsLoopback(c.Bind) {
		return &resources.Error{Code: "usage", Message: "the console listens only on loopback, and " + c.Bind + " is not", Hint: "from another machine, use an SSH tunnel"}
	}
	listener, err := web.Listen(a.ctx, c.Bind)
	if err != nil {
		return err
	}
	defer listener.Close()
	// Questions belong in the browser from here on.
	a.person = nil
	ctx, cancel := context.WithCancel(a.ctx)
	site := console.New(ctx, e)
	var background sync.WaitGroup
	defer func() { cancel(); background.Wait(); site.Wait() }()
	stopFollowing, err := followFiles(a, e, false, site.Changed)
	defer stopFollowing()
	if err != nil {
		return err
	}
	if !c.NoWorker {
		background.Go(func() {
			if err := e.Queue().Work(ctx, engine.WorkerOptions{}); err != nil && ctx.Err() == nil {
				a.warn("the console runs no worker: " + e.Redact(err.Error()))
			}
		})
	}

	address := site.URL(listener.Addr().String())
	if a.JSON {
		line, _ := render.JSON(map[string]string{"url": address}, "")
		fmt.Print(line)
	} else {
		a.out.Line("The console is at %s", address)
	}
	c.open(a, address)
	return web.Serve(ctx, listener, site.Handler())
}
