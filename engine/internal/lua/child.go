package lua

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const childFlag = "--agt-lua-child"

// outOfMemory is also what the Go runtime prints when it is refused memory.
const outOfMemory = "out of memory"

// IsChild reports whether this process was started to run a script.
func IsChild() bool { return len(os.Args) == 2 && os.Args[1] == childFlag }

// RunChild runs the parent's script and exits.
func RunChild() {
	// Ctrl-C reaches the whole process group; what it means is up to the parent.
	signal.Ignore(os.Interrupt)
	if err := serveParent(os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serveParent(in io.Reader, out io.Writer) error {
	debug.SetMaxStack(maxHeap / 4)
	debug.SetMemoryLimit(maxHeap * 3 / 4)
	if err := limitAddressSpace(); err != nil {
		return fmt.Errorf("cannot limit memory: %w", err)
	}
	go watchHeap()

	var j job
	decoder := json.NewDecoder(in)
	if err := decoder.Decode(&j); err != nil {
		return err
	}
	p := &parent{encoder: json.NewEncoder(out), replies: make(chan reply)}
	go p.listen(decoder)

	ctx, cancel := context.WithDeadline(context.Background(), j.Deadline)
	defer cancel()
	value, failure := newVM(ctx, p, j).run()
	p.encoder.SetEscapeHTML(false)
	return p.encoder.Encode(message{Value: value, Error: failure})
}

// watchHeap is the memory bound of every system. It acts after the fact, so
// one large allocation can overshoot it.
func watchHeap() {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for range time.Tick(10 * time.Millisecond) {
		if metrics.Read(sample); sample[0].Value.Uint64() > maxHeap {
			fmt.Fprintln(os.Stderr, outOfMemory)
			os.Exit(1)
		}
	}
}

// parent is the child's end of the pipes.
type parent struct {
	encoder *json.Encoder
	replies chan reply
}

// listen ends the process when the parent is gone, whatever the script is doing.
func (p *parent) listen(decoder *json.Decoder) {
	for {
		var r reply
		if decoder.Decode(&r) != nil {
			os.Exit(1)
		}
		p.replies <- r
	}
}

func (p *parent) ask(call string, request, response any) error {
	value, err := json.Marshal(request)
	if err != nil {
		return err
	}
	if err := p.encoder.Encode(message{Call: call, Value: value}); err != nil {
		return err
	}
	r := <-p.replies
	if r.Error != "" {
		return fmt.Errorf("%s: %s", call, r.Error)
	}
	return json.Unmarshal(r.Value, response)
}
