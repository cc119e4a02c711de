package lua

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/agt/agt/engine/internal/subprocess"
)

func childRole() subprocess.Role { return subprocess.Role{Flag: "--agt-lua-child", MaxHeap: maxHeap} }

// RunChild runs the parent's script and exits, if this process was started for that.
func RunChild() { childRole().Serve(serveParent) }

func serveParent(in io.Reader, out io.Writer) error {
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
