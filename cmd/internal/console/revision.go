package console

import (
	"crypto/sha256"
	"fmt"
)

// revisionOfText returns a hash of a text. A form sends it back, to say which version the person saw.
func revisionOfText(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
