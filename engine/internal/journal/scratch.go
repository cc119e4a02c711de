package journal

import "context"

// Scratch returns a journal that stores nothing, for runs that must leave no
// trace. An owner still observes its events. Every query finds nothing.
func Scratch() *Journal { return &Journal{driver: scratchDriver{}} }

type scratchDriver struct{}

func (scratchDriver) transact(context.Context, access, func(tx) error) error { return nil }
func (scratchDriver) lock(context.Context, string) (func(bool), error)       { return func(bool) {}, nil }
func (scratchDriver) locked(context.Context, string) (bool, error)           { return false, nil }
func (scratchDriver) shrink(context.Context) error                           { return nil }
func (scratchDriver) close() error                                           { return nil }
