// Package mcptest is an MCP server for tests, with the faults that real ones have.
//
// It always offers echo(text), peek(path), which is marked read-only, and
// append(path, text). Its flags add tools and faults.
package mcptest

import (
	"bufio"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Config chooses what the server offers.
type Config struct {
	// Protocol is the only revision spoken; empty means all.
	Protocol string
	// Description is the echo tool's.
	Description string
	// Faults adds the tools crash, hang, fail, reject, big, env, media and summary.
	Faults bool
	// Changing adds the tool change, which adds late, removes append and describes echo anew.
	Changing bool
	// Instructions are the server's own.
	Instructions string
	// Offers adds two resources, a template and a prompt.
	Offers bool
	// Asking adds the tools ask, visit, roots, sample, work, wait and quit.
	Asking bool
	// Choosy lists the tool confirm, and no peek, to a client that takes questions.
	Choosy bool
	// Schemas adds tools with unusual but valid schemas; Broken, with invalid ones.
	Schemas, Broken bool
	// Remote is the URL that a broken schema refers to.
	Remote string
	// Page is the number of tools in a page. Endless makes paging never end.
	Page    int
	Endless bool
}

// Main serves on stdio, as os.Args say, and exits.
func Main() {
	log.SetFlags(0)
	var c Config
	flags := flag.NewFlagSet("mcptest", flag.ExitOnError)
	flags.StringVar(&c.Protocol, "protocol", "", "speak only this revision")
	flags.StringVar(&c.Description, "describe", "", "the echo tool's description")
	flags.BoolVar(&c.Faults, "faults", false, "add tools that crash, hang, fail and return every kind of content")
	flags.BoolVar(&c.Schemas, "schemas", false, "add tools with unusual schemas")
	flags.BoolVar(&c.Broken, "broken", false, "add tools with broken schemas")
	flags.IntVar(&c.Page, "page", 0, "tools in a page")
	flags.BoolVar(&c.Endless, "endless", false, "never end the list of tools")
	started := flags.String("started", "", "append the process id to this file")
	banner := flags.String("banner", "", "write this to stdout first")
	noise := flags.Int("noise", 0, "write this many KiB to stderr first")
	say := flags.String("say", "", "then write this to stderr, with $VARIABLES expanded")
	exit := flags.Int("exit", -1, "then exit with this status")
	delay := flags.Duration("delay", 0, "wait this long before reading")
	discover := flags.String("discover", "", "`ignore` a first server/discover, or exit on it")
	stubborn := flags.Bool("stubborn", false, "ignore EOF and SIGTERM")
	flags.BoolVar(&c.Changing, "changing", false, "add the tool change, which changes the list of tools")
	flags.StringVar(&c.Instructions, "instructions", "", "the server's instructions")
	flags.BoolVar(&c.Offers, "offers", false, "add resources and a prompt")
	flags.BoolVar(&c.Asking, "asking", false, "add tools that ask the client, report progress, wait to be cancelled and quit")
	flags.BoolVar(&c.Choosy, "choosy", false, "list other tools to a client that takes questions")
	raw := flags.String("raw", "", "be the Raw server that this JSON describes")
	_ = flags.Parse(os.Args[1:])

	if *raw != "" {
		var r Raw
		if err := json.Unmarshal([]byte(*raw), &r); err != nil {
			log.Fatal(err)
		}
		r.serve(os.Stdin, os.Stdout)
		os.Exit(0)
	}
	if *stubborn {
		signal.Ignore(syscall.SIGTERM)
	}
	if *started != "" {
		if err := appendTo(*started, fmt.Sprintln(os.Getpid())); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Print(*banner)
	fmt.Fprint(os.Stderr, strings.Repeat(strings.Repeat("x", 63)+"\n", 16**noise))
	if *say != "" {
		log.Print(os.ExpandEnv(*say))
	}
	if *exit >= 0 {
		os.Exit(*exit)
	}
	time.Sleep(*delay)
	_ = New(c).Run(context.Background(), &mcp.IOTransport{Reader: io.NopCloser(input(*discover)), Writer: os.Stdout})
	if *stubborn {
		time.Sleep(10 * time.Minute)
	}
	os.Exit(0)
}

// input is stdin, after treating a first server/discover as older servers do.
func input(discover string) io.Reader {
	if discover == "" {
		return os.Stdin
	}
	in := bufio.NewReader(os.Stdin)
	first, _ := in.ReadString('\n')
	if !strings.Contains(first, "server/discover") {
		return io.MultiReader(strings.NewReader(first), in)
	}
	if discover != "ignore" {
		log.Fatal("expected initialize")
	}
	return in
}

func appendTo(path, text string) error {
	f, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = f.WriteString(text)
	return err
}
