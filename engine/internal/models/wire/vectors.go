package wire

import "fmt"

// CheckVectors checks that there are count vectors of dims dimensions, or of
// any one length if dims is zero.
func (c *Client) CheckVectors(vectors [][]float32, count, dims int) error {
	if len(vectors) != count {
		return c.fail(permanent, fmt.Sprintf("returned %d embeddings for %d texts", len(vectors), count), "check that it is an embedding model")
	}
	for _, vector := range vectors {
		if len(vector) == 0 || len(vector) != len(vectors[0]) {
			return c.Unreadable("its embeddings are empty or differ in length")
		}
	}
	if count > 0 && dims > 0 && len(vectors[0]) != dims {
		got := len(vectors[0])
		hint := fmt.Sprintf("set dims = %d in [embedding]", got)
		return c.fail(permanent, fmt.Sprintf("returned embeddings of %d dimensions, not %d", got, dims), hint)
	}
	return nil
}
