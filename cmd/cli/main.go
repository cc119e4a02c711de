// Package cli is the agt command line. A Go program that passes its own tools,
// profiles and providers to [Main] gets all of it.
package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/agt/agt/engine"
)

// Main runs the command in os.Args, and exits. Call it first in main.
func Main(options engine.Options) {
	engine.RunChild()
	options.Version = cmp.Or(options.Version, moduleVersion())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// The first signal stops the command in good order, and a second one at once.
	context.AfterFunc(ctx, stop)
	// Without a handler, a write to a closed pipe kills the process in the middle of its work.
	// signal.Ignore would also prevent that, but child processes would inherit it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	os.Exit(run(ctx, options, os.Args[1:]))
}

func run(ctx context.Context, options engine.Options, args []string) int {
	var root commands
	if len(args) == 0 {
		args = []string{"--help"}
	} else if args[0] == "help" {
		args = append(slices.Clone(args[1:]), "--help")
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	a := newApp(ctx, options, &root.globals)
	a.out.OnFailure = stop // If stdout is closed, there is no point in going on.
	defer a.close()
	if os.Getenv("COMP_LINE") != "" {
		a.completeLine(newParser(&root))
	}
	parsed, err := newParser(&root, args...).Parse(args)
	if err != nil {
		a.JSON = slices.Contains(args, "--json")
		if errors.Is(err, errVersion) {
			return a.report(a.printVersion())
		}
		return a.report(usageError(err))
	}
	if err := parsed.BindToProvider(a.engine); err != nil {
		return a.report(err)
	}
	return a.report(parsed.Run(a))
}
