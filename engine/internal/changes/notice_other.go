//go:build !linux

package changes

// notices tell nothing on this system, so every scan looks at every file.
type notices struct{}

func openNotices(string) *notices { return nil }

func (*notices) watch(string) int32 { return 0 }

func (*notices) take() map[int32]bool { return nil }

func (*notices) close() {}
