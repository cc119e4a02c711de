package documents

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"time"

	"github.com/agt/agt/engine/internal/proc"
	"github.com/agt/agt/engine/internal/subprocess"
	"github.com/agt/agt/index"
)

func childRole() subprocess.Role {
	return subprocess.Role{Flag: "--agt-documents-child", MaxHeap: maxHeap}
}

// RunChild reads documents for the parent and exits, if this process was started for that.
func RunChild() { childRole().Serve(serveParent) }

// request asks the child for a file's text. The answer is an [index.Extraction].
type request struct {
	// Name is empty in a request that only asks whether the child is ready.
	Name string
	Data []byte
	// LoadPDFium asks the child to load the PDF reader first. Cache is the folder for its compiled code, or "" for none.
	LoadPDFium bool
	Cache      string
}

// serveParent is the child's main loop. It answers requests until the parent closes its input.
func serveParent(in io.Reader, out io.Writer) error {
	decoder, encoder := gob.NewDecoder(in), gob.NewEncoder(out)
	var r reader
	for {
		var asked request
		err := decoder.Decode(&asked)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if asked.LoadPDFium {
			r.pdf, err = newPDFReader(asked.Cache)
			if err != nil {
				return err
			}
		}
		answer := r.extract(asked.Name, asked.Data)
		if err := encoder.Encode(answer); err != nil {
			return err
		}
	}
}

// child is the parent's end of a process that reads one document after another.
type child struct {
	process   *proc.Process
	output    *io.PipeReader
	encoder   *gob.Encoder
	decoder   *gob.Decoder
	complaint subprocess.Complaint
	readsPDF  bool
}

func startChild(role subprocess.Role) (*child, error) {
	output, sink := io.Pipe()
	c := &child{output: output, decoder: gob.NewDecoder(output)}
	process, err := role.Start(sink, &c.complaint)
	if err != nil {
		return nil, err
	}
	c.process = process
	c.encoder = gob.NewEncoder(process.Stdin)
	go func() {
		<-process.Done()
		sink.Close()
	}()
	return c, nil
}

// ask sends a request, and waits up to limit for the answer. After any error the child has ended.
// If it was too slow, the error is [context.DeadlineExceeded].
func (c *child) ask(ctx context.Context, limit time.Duration, r request) (index.Extraction, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	disarm := context.AfterFunc(ctx, c.stop)
	var answer index.Extraction
	err := c.encoder.Encode(r)
	if err == nil {
		err = c.decoder.Decode(&answer)
	}
	if !disarm() { // ctx ended first, and stopped the child
		err = ctx.Err()
	}
	if err != nil {
		c.stop()
	}
	return answer, err
}

func (c *child) stop() {
	c.output.Close()
	c.process.Stop(0)
	_ = c.process.Wait()
}

func (c *child) ended() bool {
	select {
	case <-c.process.Done():
		return true
	default:
		return false
	}
}
