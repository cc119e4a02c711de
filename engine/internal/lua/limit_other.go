//go:build !linux || race

package lua

// limitAddressSpace leaves the bound to watchHeap. Only Linux enforces such a
// limit, and the race detector's shadow memory would not fit in it.
func limitAddressSpace() error { return nil }
