// Package cli is the agt command line. A Go program that passes its own tools,
// profiles and providers to [Main] gets all of it.
package cli

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/agt/agt/engine"
)

// Main runs the command in os.Args, and exits. Call it first in main.
func Main(options engine.Options) {
	engine.RunChild()
	options.Version = cmp.Or(options.Version, moduleVersion())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// The first signal stops the command in good order, and a second one at once.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, options, os.Args[1:]))
}

func run(ctx context.Context, options engine.Options, args []string) int {
	var root commands
	parser := newParser(&root, options.Version)
	if len(args) == 0 {
		args = []string{"--help"}
	}
	a := newApp(ctx, options, &root.globals)
	defer a.close()
	if os.Getenv("COMP_LINE") != "" {
		a.completeLine(parser)
	}
	parsed, err := parser.Parse(args)
	if err != nil {
		a.JSON = slices.Contains(args, "--json")
		return a.report(usageError(err))
	}
	if err := parsed.BindToProvider(a.engine); err != nil {
		return a.report(err)
	}
	return a.report(parsed.Run(a))
}

func newParser(root *commands, version string) *kong.Kong {
	return kong.Must(root,
		kong.Name("agt"),
		kong.Description("Run AI agents that are defined by plain files in your repository."),
		kong.Vars{"version": "agt " + version},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true, FlagsLast: true}),
		kong.PostBuild(addExamples),
	)
}

// addExamples puts each command's example tags in its help.
func addExamples(k *kong.Kong) error {
	var visit func(*kong.Node)
	visit = func(node *kong.Node) {
		if examples := node.Tag.GetAll("example"); len(examples) > 0 {
			node.Detail = strings.TrimSpace(node.Detail + "\n\nExample:\n\n    " + strings.Join(examples, "\n    "))
		}
		for _, child := range node.Children {
			visit(child)
		}
	}
	visit(k.Model.Node)
	return nil
}

func moduleVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
