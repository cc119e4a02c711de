package bill

import (
	"slices"
	"testing"
)

func TestSplitEvenly(t *testing.T) {
	if got, want := Split(900, 3), []int{300, 300, 300}; !slices.Equal(got, want) {
		t.Errorf("Split(900, 3) = %v, want %v", got, want)
	}
}

// This test fails until the agent has mended Split.
func TestSplitLosesNoCent(t *testing.T) {
	if got, want := Split(1000, 3), []int{334, 333, 333}; !slices.Equal(got, want) {
		t.Errorf("Split(1000, 3) = %v, want %v", got, want)
	}
}
