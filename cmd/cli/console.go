package cli

import (
	"context"
	"fmt"
	"hash/crc32"
	"net"
	"sync"

	"github.com/agt/agt/cmd/internal/console"
	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/cmd/internal/web"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

type consoleCmd struct {
	Bind     string `placeholder:"ADDR" help:"A loopback address to listen on. By default the project's usual port, or any that is free."`
	NoWorker bool   `help:"Do not run queued and scheduled agents."`
	openFlag
}

func (c consoleCmd) Run(a *app, e *engine.Engine) error {
	listener, err := c.listen(a.ctx, e.Snapshot().Project.Root)
	if err != nil {
		return err
	}
	defer listener.Close()
	// Questions belong in the browser from here on.
	a.person = nil
	a.attendant.away = true
	ctx, cancel := context.WithCancel(a.ctx)
	site := console.New(ctx, e)
	a.attendant.elsewhere = site.Ask
	var background sync.WaitGroup
	defer func() {
		cancel()
		background.Wait()
		site.Wait()
	}()
	stopFollowing, err := followFiles(a, e, false, site.Changed)
	defer stopFollowing()
	if err != nil {
		return err
	}
	if !c.NoWorker {
		background.Go(func() {
			err := e.Queue().Work(ctx, engine.WorkerOptions{})
			if err != nil && ctx.Err() == nil {
				a.warn("the console runs no worker: " + e.Redact(err.Error()))
			}
		})
	}

	address := site.URL(listener.Addr().String())
	if a.JSON {
		line, _ := render.JSON(map[string]string{"url": address}, "")
		fmt.Fprint(a.out, line)
	} else {
		a.out.Line("The console is at %s", address)
	}
	c.open(a, address)
	return web.Serve(ctx, listener, site.Handler())
}

// listen prefers the same port for a project each time. A browser stores unsaved text by
// port, so a tab that was left open can then carry on after the console is restarted.
func (c consoleCmd) listen(ctx context.Context, root string) (net.Listener, error) {
	if c.Bind == "" {
		// These ports lie below the range from which operating systems assign temporary ports.
		const firstPort, ports = 20000, 10000
		usual := firstPort + crc32.ChecksumIEEE([]byte(root))%ports
		if listener, err := web.Listen(ctx, fmt.Sprint("127.0.0.1:", usual)); err == nil {
			return listener, nil
		}
		return web.Listen(ctx, "127.0.0.1:0")
	}
	if !web.IsLoopback(c.Bind) {
		return nil, resources.CodeUsage.Errorf("the console listens only on loopback, and %s is not", c.Bind).
			WithHint("from another machine, use an SSH tunnel")
	}
	return web.Listen(ctx, c.Bind)
}
