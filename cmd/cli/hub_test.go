package cli

import (
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"

	"github.com/rogpeppe/go-internal/testscript"
)

// serveHub is `hub NAME`. It sets HF_ENDPOINT to a server with a tiny embedding model
// of that name, to which a kitten is a cat and a truck is a car.
func serveHub(ts *testscript.TestScript, _ bool, args []string) {
	const header = `{"embeddings": {"dtype": "I8", "shape": [5, 2], "data_offsets": [0, 10]}}`
	tensors := append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)
	files := map[string]string{
		"model.safetensors": string(append(tensors, 0, 0, 9, 0, 9, 1, 0, 9, 1, 9)),
		"tokenizer.json": `{"pre_tokenizer": {"type": "BertPreTokenizer"}, "model": {"type": "WordPiece", "unk_token": "[UNK]",
			"max_input_chars_per_word": 100, "vocab": {"[UNK]": 0, "cat": 1, "kitten": 2, "car": 3, "truck": 4}}}`,
	}
	mux := http.NewServeMux()
	for name, content := range files {
		mux.HandleFunc(fmt.Sprintf("/%s/resolve/main/%s", args[0], name), func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, content)
		})
	}
	server := httptest.NewServer(mux)
	ts.Defer(server.Close)
	ts.Setenv("HF_ENDPOINT", server.URL)
}
