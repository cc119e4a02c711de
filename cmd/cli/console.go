package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/agt/agt/cmd/internal/console"
	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

type consoleCmd struct {
	Bind     string `default:"127.0.0.1:0" placeholder:"ADDR" help:"A loopback address to listen on; a free port by default."`
	NoWorker bool   `help:"Do not run queued and scheduled agents."`
	openFlag
}

func (c consoleCmd) Run(a *app, e *engine.Engine) error {
	if !console.IsLoopback(c.Bind) {
		return &resources.Error{Code: "usage", Message: "the console listens only on loopback, and " + c.Bind + " is not", Hint: "from another machine, use an SSH tunnel"}
	}
	listener, err := net.Listen("tcp", c.Bind)
	if err != nil {
		return &resources.Error{Code: "failed", Message: err.Error(), Hint: "choose another address with --bind"}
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

	server := &http.Server{Handler: site.Handler(), ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return ctx }}
	background.Go(func() {
		<-ctx.Done()
		grace, done := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer done()
		if server.Shutdown(grace) != nil {
			server.Close()
		}
	})
	address := site.URL(listener.Addr().String())
	if a.JSON {
		line, _ := render.JSON(map[string]string{"url": address}, "")
		fmt.Print(line)
	} else {
		a.out.Line("The console is at %s", address)
	}
	c.open(a, address)
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
