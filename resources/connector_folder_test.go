package resources

import "testing"

func TestAPrefixIsAFolderWithOrWithoutItsSlashes(t *testing.T) {
	for prefix, want := range map[string]string{"": "", "/": "", "a/b": "a/b/", "a/b/": "a/b/", "/a/b/": "a/b/"} {
		if got := (&Connector{Prefix: prefix}).Folder(); got != want {
			t.Errorf("the prefix %q is the folder %q, want %q", prefix, got, want)
		}
	}
}
