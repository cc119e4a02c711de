package model2vec

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

const wordPiece = `{
"added_tokens": [{"id": 1, "content": "[CLS]"}],
"normalizer": {"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, "strip_accents": null, "lowercase": true},
"pre_tokenizer": {"type": "BertPreTokenizer"},
"model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 8,
  "vocab": {"[UNK]": 0, "[CLS]": 1, "cat": 2, "##s": 3, "ca": 4, "$": 5, "猫": 6}}}`

const unigram = `{
"added_tokens": [{"id": 6, "content": "Big Cat", "normalized": true, "single_word": true, "lstrip": true, "rstrip": true}],
"normalizer": {"type": "Sequence", "normalizers": [{"type": "NFKC"}, {"type": "Lowercase"},
  {"type": "Replace", "pattern": {"Regex": "\\s+"}, "content": " "}, {"type": "Strip", "strip_left": true, "strip_right": true}]},
"pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": false},
"model": {"type": "Unigram", "unk_id": 0, "vocab": [["[UNK]", -9], ["▁", -3], ["▁cat", -2], ["s", -2], ["▁cats", -5], ["▁cat▁cat", -3]]}}`

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

type testTensor struct {
	name, dtype string
	shape       []int
	values      any
}

func safetensors(tensors ...testTensor) string {
	header := map[string]any{"__metadata__": map[string]string{"format": "np"}}
	var data []byte
	for _, t := range tensors {
		start := len(data)
		data, _ = binary.Append(data, binary.LittleEndian, t.values)
		header[t.name] = map[string]any{"dtype": t.dtype, "shape": t.shape, "data_offsets": []int{start, len(data)}}
	}
	text, _ := json.Marshal(header)
	return string(binary.LittleEndian.AppendUint64(nil, uint64(len(text)))) + string(text) + string(data)
}

// table gives "cat" the vector (3, 1) and "##s" the vector (0, -5).
func table() testTensor {
	return testTensor{"embeddings", "F32", []int{7, 2}, []float32{9, 9, 0, 0, 3, 1, 0, -5, 0, 0, 0, 0, 0, 0}}
}

func writeModel(tb testing.TB, dir, tokenizer, tensors string) *Model {
	must(tb, os.MkdirAll(dir, 0o700))
	must(tb, os.WriteFile(filepath.Join(dir, tokenizerFile), []byte(tokenizer), 0o600))
	must(tb, os.WriteFile(filepath.Join(dir, tensorsFile), []byte(tensors), 0o600))
	return &Model{Dir: dir}
}

func wantVector(t *testing.T, m *Model, text string, want ...float32) {
	t.Helper()
	got, err := m.Embed(t.Context(), []string{text})
	must(t, err)
	if diff := cmp.Diff(want, got[0], cmpopts.EquateApprox(0, 1e-5)); diff != "" {
		t.Errorf("%.40q: %s", text, diff)
	}
}

func TestTokens(t *testing.T) {
	for _, test := range []struct{ tokenizer, text, want string }{
		{wordPiece, "CÁTS\u00a0c\u200ba", "[2 3 4]"},
		{wordPiece, "cat$猫cat[CLS]ca", "[2 5 6 2 1 4]"},
		{wordPiece, "catsup dog catssssss", "[]"},
		{wordPiece, "\xff\x00cat", "[2]"},
		{unigram, " ＣＡＴＳ ", "[2 3]"},
		{unigram, "cat\n\u2028cat", "[5]"},
		{unigram, "cat ☃☃s", "[2 1 0 3]"},
		{unigram, "cat BIG  cat cat", "[2 6 2]"},
		{unigram, "big cats", "[1 0 2 3]"},
		{unigram, "", "[]"},
	} {
		p, err := prepare([]byte(test.tokenizer))
		must(t, err)
		cache := filepath.Join(t.TempDir(), "tokenizer")
		writePrepared(cache, "one", p)
		tokenizer, err := loadTokenizer("no such file", cache, "one")
		must(t, err)
		ids, err := tokenizer.encode(test.text)
		must(t, err)
		if got := fmt.Sprint(ids); got != test.want {
			t.Errorf("%q has the ids %s, want %s", test.text, got, test.want)
		}
	}
}

func TestCharsmap(t *testing.T) {
	// The root's children are at 256 XOR their byte. "A" ends a key, whose value is the node after it.
	trie := make([]uint32, 512)
	trie[0] = 1<<10 | 1<<9
	trie[256^'A'] = 1<<10 | 1<<8 | 'A'
	trie[256^'A'^1] = 1<<31 | 2
	data, err := binary.Append(binary.LittleEndian.AppendUint32(nil, 4*512), binary.LittleEndian, trie)
	must(t, err)
	table, err := parseCharsmap(append(data, "x\x00yz\x00"...))
	must(t, err)
	if got := table.apply("BAé"); got != "Byzé" {
		t.Errorf("got %q", got)
	}
	_, err = parseCharsmap(data[:100])
	wantError(t, err, "damaged")
}

func TestEveryFormatGivesTheSameVector(t *testing.T) {
	shape := []int{7, 2}
	for name, tensors := range map[string][]testTensor{
		"F32":     {table()},
		"renamed": {{"embedding.weight", "F32", shape, table().values}},
		"F64":     {{"embeddings", "F64", shape, []float64{4: 3, 5: 1, 7: -5, 13: 0}}},
		"F16":     {{"embeddings", "F16", shape, []uint16{4: 0x4200, 5: 0x3c00, 7: 0xc500, 13: 0}}},
		"I8":      {{"embeddings", "I8", shape, []int8{4: 30, 5: 10, 7: -50, 13: 0}}},
		"shared rows": {
			{"weights", "F64", []int{7}, []float64{2: 0.5, 3: 5, 6: 0}},
			{"embeddings", "F32", []int{2, 2}, []float32{0, -1, 6, 2}},
			{"mapping", "I64", []int{7}, []int64{2: 1, 6: 0}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := writeModel(t, t.TempDir(), wordPiece, safetensors(tensors...))
			wantVector(t, m, "Cats dog", 0.6, -0.8)
			wantVector(t, m, "dog", 0, 0)
			wantVector(t, &Model{Dir: m.Dir, Dims: 1}, "cats", 1)
		})
	}
	if got := fromHalf(0x0001); got != math.Ldexp(1, -24) {
		t.Errorf("the smallest half is %g", got)
	}
}

func TestModelsThatAreRefused(t *testing.T) {
	whole := safetensors(table())
	changed := func(old, replacement string) string { return strings.Replace(wordPiece, old, replacement, 1) }
	doubling := strings.Repeat(`{"type": "Replace", "pattern": {"String": "c"}, "content": "cc"},`, 40)
	mapping := testTensor{"mapping", "I32", []int{7}, []int32{2: 7, 6: 0}}
	for want, files := range map[string][2]string{
		"only WordPiece and Unigram":    {changed("WordPiece", "BPE"), whole},
		`pre_tokenizer is "ByteLevel"`:  {changed("BertPreTokenizer", "ByteLevel"), whole},
		`normalizer is "Nmt"`:           {changed("BertNormalizer", "Nmt"), whole},
		"has the pattern":               {strings.Replace(unigram, `\\s`, `\\w`, 1), whole},
		"many times longer":             {strings.Replace(unigram, `{"type": "NFKC"},`, doubling, 1), whole},
		"not a tokenizer":               {"<html>", whole},
		"not a safetensors file":        {wordPiece, ""},
		"git lfs pull":                  {wordPiece, "version https://git-lfs.github.com/spec/v1\n"},
		"cut short":                     {wordPiece, whole[:len(whole)-1]},
		`of type "BF16"`:                {wordPiece, safetensors(testTensor{"embeddings", "BF16", []int{7, 1}, make([]uint16, 7)})},
		"not a Model2Vec model":         {wordPiece, safetensors(testTensor{"encoder.weight", "F32", []int{1}, []float32{1}})},
		"does not fit":                  {wordPiece, safetensors(testTensor{"embeddings", "F32", []int{7, 3}, table().values})},
		"7 tokens, but tokenizer.json ": {changed(`"猫": 6`, `"猫": 7`), whole},
		"token 2 has no vector":         {wordPiece, safetensors(table(), mapping)},
	} {
		_, err := writeModel(t, t.TempDir(), files[0], files[1]).Embed(t.Context(), []string{"cat"})
		wantError(t, err, want)
	}
	m := writeModel(t, t.TempDir(), wordPiece, whole)
	m.Dims = 3
	_, err := m.Embed(t.Context(), nil)
	wantError(t, err, "only 2 dimensions")
}

func TestThePreparedTokenizerFollowsItsFile(t *testing.T) {
	dir, cache := t.TempDir(), filepath.Join(t.TempDir(), "tokenizer")
	writeModel(t, filepath.Join(dir, nestedFolder), "\uFEFF"+wordPiece, safetensors(table()))
	m := &Model{Dir: dir, Prepared: cache}
	wantVector(t, m, "cats", 0.6, -0.8)
	version, err := m.stamp()
	must(t, err)
	if _, err := loadTokenizer("no such file", cache, dir+" "+version); err != nil {
		t.Errorf("the prepared tokenizer was not used: %v", err)
	}
	must(t, os.Truncate(cache, 100))
	wantVector(t, &Model{Dir: dir, Prepared: cache}, "cats", 0.6, -0.8)

	writeModel(t, filepath.Join(dir, nestedFolder), strings.Replace(wordPiece, `"cat"`, `"lion"`, 1), safetensors(table()))
	wantVector(t, m, "lions", 0.6, -0.8)
}

// TestMakersVectors needs AGT_TEST_MODEL2VEC to name the folder tests/fixtures of github.com/MinishLab/model2vec-rs.
func TestMakersVectors(t *testing.T) {
	dir := os.Getenv("AGT_TEST_MODEL2VEC")
	if dir == "" {
		t.Skip("AGT_TEST_MODEL2VEC is not set")
	}
	long := strings.TrimSpace(strings.Repeat("hello ", 1000))
	for _, test := range [][3]string{
		{"float32", "short", "hello world"},
		{"sentence-transformers", "short", "hello world"},
		{"float32", "long", long},
		{"vocab-quantized", "vocab_quantized", long},
	} {
		data, err := os.ReadFile(filepath.Join(dir, "embeddings_"+test[1]+".json"))
		must(t, err)
		var want [][]float32
		must(t, json.Unmarshal(data, &want))
		wantVector(t, &Model{Dir: filepath.Join(dir, "test-model-"+test[0])}, test[2], want[0]...)
	}
}
