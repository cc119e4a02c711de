//go:build !(darwin || freebsd || openbsd || netbsd || dragonfly)

package watch

// fileBudget is 0, because a watch here keeps none of the folder's files open.
func fileBudget() int { return 0 }
