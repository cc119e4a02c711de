// Package digest identifies values, for pins, approvals and trust.
package digest

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// Of hashes the JSON form of values, whatever the order of keys in raw JSON
// among them. Digests are stored, so the result must never change.
func Of(values ...any) string {
	data, _ := json.Marshal(values)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var tree any
	if decoder.Decode(&tree) == nil {
		data, _ = json.Marshal(tree)
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
