//go:build !linux || race

package subprocess

// limitAddressSpace leaves the bound to watchHeap. Only Linux enforces such a
// limit, and the race detector's shadow memory would not fit in it.
func limitAddressSpace(uint64) error { return nil }
