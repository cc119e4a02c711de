package recording

import (
	"bytes"
	"testing"

	"github.com/agt/agt/resources"
)

// A recording that can be read can be written, and is the same after that.
func FuzzRecording(f *testing.F) {
	seed, err := sample().Marshal()
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		first, _ := Of(&resources.Test{Recording: data})
		if first == nil {
			return
		}
		written, err := first.Marshal()
		if err != nil {
			t.Fatal(err)
		}
		second, problems := Of(&resources.Test{Recording: written})
		if second == nil {
			t.Fatalf("%v in\n%s", problems, written)
		}
		if again, err := second.Marshal(); err != nil || !bytes.Equal(again, written) {
			t.Errorf("%v:\n%s\nbecame\n%s", err, written, again)
		}
	})
}
