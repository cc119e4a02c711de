package journal

import "context"

// driver is what differs between databases. Queries are written once, in the
// SQL that all of them accept, with parameters ?1, ?2, …
type driver interface {
	// transact runs fn in one transaction, which it commits unless fn fails.
	transact(ctx context.Context, mode access, fn func(tx) error) error
	// lock takes the run's lock, which dies with the process, or fails with
	// ErrOwned. unlock's argument says that the lock is never needed again.
	lock(ctx context.Context, run string) (unlock func(forGood bool), err error)
	// locked reports whether anyone, this process included, holds the run's lock.
	locked(ctx context.Context, run string) (bool, error)
	// shrink gives the space of deleted rows back.
	shrink(ctx context.Context) error
	close() error
}

// access is what a transaction does.
type access int

const (
	read access = iota
	// write survives the death of the process.
	write
	// writeSynced survives a power cut, as does every write before it.
	writeSynced
)

// tx is a transaction. Arguments are strings and int64s, and destinations are
// pointers to those.
type tx interface {
	// exec returns the number of rows changed.
	exec(query string, args ...any) (int64, error)
	// query fills dest from each row in turn, and calls each if it is not nil.
	query(query string, args, dest []any, each func() error) error
}
