package documents

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/agt/agt/engine/internal/subprocess"
	"github.com/agt/agt/index"
)

const (
	// timeLimit is for one document. It is enough for thousands of pages on a busy machine.
	timeLimit = 2 * time.Minute
	// startLimit is for starting the child, which may have to compile PDFium.
	startLimit = 5 * time.Minute
	// idleLimit is how long a child waits for the next document.
	idleLimit = 30 * time.Second
)

// Extractor is an [index.Extractor]. It is safe for concurrent use. It reads one
// document at a time, in one child, which it starts only when there is one to read.
type Extractor struct {
	userCache, projectRoot string
	warn                   func(message string)
	role                   subprocess.Role
	timeLimit              time.Duration

	// turn is a lock on the fields below. It is a channel, so that waiting for it can be cancelled.
	turn  chan struct{}
	child *child
	idle  *time.Timer
	// last is the latest result. A model reads a long document in several calls, and this saves extracting it for each.
	last       index.Extraction
	lastSource source
}

// source identifies what an extraction was made from.
type source struct {
	format format
	sum    [sha256.Size]byte
}

// NewExtractor returns an Extractor that keeps compiled code under the folder userCache, unless
// that is inside the project. The Extractor calls warn before a long wait. NewExtractor does no I/O.
func NewExtractor(userCache, projectRoot string, warn func(message string)) *Extractor {
	return &Extractor{
		userCache:   userCache,
		projectRoot: projectRoot,
		warn:        warn,
		role:        childRole(),
		timeLimit:   timeLimit,
		turn:        make(chan struct{}, 1),
	}
}

// MaxBytes implements [index.Extractor].
func (*Extractor) MaxBytes(name string) int64 {
	switch formatOf(name) {
	case notADocument:
		return 0
	case webPage:
		return maxHTMLBytes
	}
	return MaxFileBytes
}

// Extract implements [index.Extractor].
func (x *Extractor) Extract(ctx context.Context, name string, data []byte) (index.Extraction, error) {
	// Without a child process, a web page or a notebook can still be indexed as the text that it is.
	if !subprocess.Available() && !HasBinaryName(name) {
		return index.Extraction{}, nil
	}
	if reason := refuseAtAGlance(name, data); reason != "" {
		return index.Extraction{Skip: reason}, nil
	}
	select {
	case x.turn <- struct{}{}:
		defer func() { <-x.turn }()
	case <-ctx.Done():
		return index.Extraction{}, ctx.Err()
	}
	if x.idle == nil {
		x.idle = time.AfterFunc(idleLimit, x.Close)
	}
	x.idle.Stop()
	defer x.idle.Reset(idleLimit)

	from := source{formatOf(name), sha256.Sum256(data)}
	if from == x.lastSource {
		return x.last, nil
	}
	if err := x.prepare(ctx, from.format); err != nil {
		return index.Extraction{}, fmt.Errorf("cannot start to read documents: %w", err)
	}
	found, err := x.ask(ctx, request{Name: name, Data: data})
	if err == nil {
		x.last = found
		x.lastSource = from
	}
	return found, err
}

// prepare makes sure that a child is running and can read a format. This is a step of
// its own, so that a failure to start is not reported as damage in a file.
func (x *Extractor) prepare(ctx context.Context, f format) (err error) {
	isNew := x.child == nil || x.child.ended()
	if isNew {
		x.child, err = startChild(x.role)
		if err != nil {
			return err
		}
	}
	switch {
	case f == pdf && !x.child.readsPDF:
		return x.loadPDFium(ctx)
	case isNew:
		return x.ready(ctx, request{})
	}
	return nil
}

// loadPDFium has the child load PDFium from the cache, or else compile it.
func (x *Extractor) loadPDFium(ctx context.Context) error {
	load := request{LoadPDFium: true, Cache: privateCache(x.userCache, x.projectRoot)}
	if isSealed(load.Cache) {
		return x.ready(ctx, load)
	}
	x.warn("the PDF reader must be compiled before its first use, which takes several seconds")
	unlock, ok := lockCache(ctx, load.Cache)
	if !ok {
		if ctx.Err() == nil {
			x.warn("that will happen in every command, unless your cache folder is outside the project, and you alone can write to it")
		}
		return x.ready(ctx, request{LoadPDFium: true})
	}
	defer unlock()
	// Another process may have filled the cache while this one waited for the lock.
	if isSealed(load.Cache) {
		return x.ready(ctx, load)
	}
	clearFolder(load.Cache)
	if err := x.ready(ctx, load); err != nil {
		return err
	}
	seal(load.Cache)
	return nil
}

// ready sends a request that has no file, and waits until the child has handled it.
func (x *Extractor) ready(ctx context.Context, r request) error {
	_, err := x.child.ask(ctx, startLimit, r)
	if err != nil && len(x.child.complaint) > 0 {
		return errors.New(x.child.complaint.FirstLine())
	}
	x.child.readsPDF = x.child.readsPDF || r.LoadPDFium
	return err
}

// ask has the child read a file. If the file makes the child time out or crash, the result says why it is skipped.
func (x *Extractor) ask(ctx context.Context, r request) (index.Extraction, error) {
	found, err := x.child.ask(ctx, x.timeLimit, r)
	switch {
	case err == nil:
		return found, nil
	case ctx.Err() != nil:
		return index.Extraction{}, ctx.Err()
	case errors.Is(err, context.DeadlineExceeded):
		return index.Extraction{Skip: fmt.Sprintf("too slow: it was not read in %g seconds", x.timeLimit.Seconds())}, nil
	case x.child.complaint.IsOutOfMemory():
		return index.Extraction{Skip: string(tooLarge("the memory to read it is", x.role.MaxHeap))}, nil
	case len(x.child.complaint) > 0:
		return damaged("it stopped the reader: " + x.child.complaint.FirstLine()), nil
	}
	// The child wrote no error, so it was ended from outside. That is not the file's fault.
	return index.Extraction{}, fmt.Errorf("the process that reads documents was ended: %w", cmp.Or(x.child.process.Wait(), err))
}

// Close ends the child, once it has finished its document. A later call of Extract starts another.
func (x *Extractor) Close() {
	x.turn <- struct{}{}
	defer func() { <-x.turn }()
	if x.child != nil {
		x.idle.Stop()
		x.child.stop()
	}
	x.child = nil
	x.last = index.Extraction{}
	x.lastSource = source{}
}
