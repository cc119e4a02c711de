package model2vec

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/agt/agt/layering/atomicfile"
)

// Fingerprint is a hash of the model's files, so it stays the same after a copy or a new checkout.
// A model is too large to read for every search. If memo names a file, the hash is
// therefore kept there, and used until the size or time of a model's file changes.
func (m *Model) Fingerprint(memo string) (string, error) {
	stamp, err := m.stamp()
	if err != nil {
		return "", err
	}
	kept, _ := os.ReadFile(memo)
	fingerprint, isCurrent := strings.CutPrefix(string(kept), stamp+"\n")
	if isCurrent && len(fingerprint) == hex.EncodedLen(sha256.Size) {
		return fingerprint, nil
	}
	sum := sha256.New()
	for _, name := range []string{tokenizerFile, tensorsFile} {
		if err := copyFile(sum, m.path(name)); err != nil {
			return "", err
		}
	}
	fingerprint = hex.EncodeToString(sum.Sum(nil))
	if memo != "" && os.MkdirAll(filepath.Dir(memo), 0o700) == nil {
		_ = atomicfile.Write(memo, []byte(stamp+"\n"+fingerprint), 0o600) // Only speed depends on it.
	}
	return fingerprint, nil
}

func copyFile(to io.Writer, name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, file)
	return err
}
