package history

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// objectID names a git object, in hexadecimal. It is empty for none. go-git's
// own type, and so its decoders, cannot hold the ids of a SHA-256 repository.
type objectID string

// readObject reads one answer of "git cat-file --batch".
func readObject(answers *bufio.Reader) ([]byte, error) {
	header, err := answers.ReadString('\n')
	if err != nil {
		return nil, err
	}
	var id, kind string
	var size int64
	if _, err := fmt.Sscan(header, &id, &kind, &size); err != nil || size < 0 {
		return nil, fmt.Errorf("the object %s is missing", id)
	}
	// The buffer grows with what arrives, whatever size the header claims.
	var content bytes.Buffer
	if _, err := io.CopyN(&content, answers, size); err != nil {
		return nil, err
	}
	_, err = answers.Discard(len("\n"))
	return content.Bytes(), err
}

// treeOf returns the root folder that a commit's first line names.
func treeOf(commit []byte) (objectID, error) {
	line, _, _ := bytes.Cut(commit, []byte("\n"))
	id, found := strings.CutPrefix(string(line), "tree ")
	if _, err := hex.DecodeString(id); err != nil || !found || id == "" {
		return "", errors.New("a commit is damaged")
	}
	return objectID(id), nil
}

// parseTree returns a folder's entries, sorted by name. Each is stored as its
// mode in octal, a space, its name, a NUL and idSize bytes of id.
func parseTree(data []byte, idSize int) ([]node, error) {
	// Names and ids are parts of these two strings, which spares two allocations for each entry.
	text, inHex := string(data), hex.EncodeToString(data)
	nodes := make([]node, 0, len(text)/(idSize+len("100644 a.toml\x00")))
	for len(text) > 0 {
		head, rest, _ := strings.Cut(text, "\x00")
		octal, name, _ := strings.Cut(head, " ")
		mode, err := strconv.ParseUint(octal, 8, 32)
		if err != nil || name == "" || len(rest) < idSize {
			return nil, errors.New("a tree is damaged")
		}
		idStart := len(inHex) - 2*len(rest)
		id := objectID(inHex[idStart : idStart+2*idSize])
		nodes = append(nodes, node{name: name, mode: filemode.FileMode(mode), id: id})
		text = rest[idSize:]
	}
	slices.SortFunc(nodes, func(a, b node) int { return strings.Compare(a.name, b.name) })
	return nodes, nil
}
