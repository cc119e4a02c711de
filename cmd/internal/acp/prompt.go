package acp

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

// message is a prompt as a run takes it.
type message struct {
	text        string
	attachments []engine.Attachment
}

// readPrompt attaches what the editor has embedded, and names it at its place in the text.
// A link is only named: the agent reads the file with its own tools, under their rules.
func readPrompt(blocks []protocol.ContentBlock, root string) (message, error) {
	var m message
	for _, block := range blocks {
		var err error
		switch {
		case block.Text != nil:
			m.write(block.Text.Text)
		case block.ResourceLink != nil:
			m.mention(cmp.Or(nameOf(block.ResourceLink.Uri, root), block.ResourceLink.Name))
		case block.Image != nil:
			err = m.attachEncoded(fmt.Sprintf("image %d", len(m.attachments)+1), block.Image.Data)
		case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
			file := block.Resource.Resource.TextResourceContents
			m.attach(nameOf(file.Uri, root), []byte(file.Text))
		case block.Resource != nil && block.Resource.Resource.BlobResourceContents != nil:
			file := block.Resource.Resource.BlobResourceContents
			err = m.attachEncoded(nameOf(file.Uri, root), file.Blob)
		default:
			err = resources.CodeUsage.Errorf("the message holds audio, or something else that agt cannot send to a model").
				WithHint("send text, files and images")
		}
		if err != nil {
			return message{}, err
		}
	}
	return m, nil
}

// write adds to the text, with a space between the pieces unless they have one.
func (m *message) write(text string) {
	const space = " \t\r\n"
	endsInWord := m.text != "" && m.text == strings.TrimRight(m.text, space)
	startsWithWord := text != "" && text == strings.TrimLeft(text, space+",.;:?!")
	if endsInWord && startsWithWord {
		m.text += " "
	}
	m.text += text
}

func (m *message) mention(name string) { m.write("`" + name + "`") }

func (m *message) attach(name string, data []byte) {
	m.mention(name)
	m.attachments = append(m.attachments, engine.Attachment{Name: name, Data: data})
}

func (m *message) attachEncoded(name, encoded string) error {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return resources.CodeUsage.Errorf("the attachment %s is not in base64: %v", name, err)
	}
	m.attach(name, data)
	return nil
}

// nameOf returns a file of the project by the path that tools take, with the
// fragment that names its selected lines. Any other address stays as it is.
func nameOf(address, root string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "file" {
		return address
	}
	path := filepath.FromSlash(parsed.Path)
	// On Windows the path of an address has a slash before the drive.
	if path != "" && filepath.VolumeName(path[1:]) != "" {
		path = path[1:]
	}
	name, inside := relative(root, path)
	if !inside {
		return address
	}
	if parsed.Fragment != "" {
		name += "#" + parsed.Fragment
	}
	return name
}

// relative also finds a file that the editor reaches through a symbolic link to the project.
func relative(root, path string) (name string, inside bool) {
	resolved, _ := filepath.EvalSymlinks(path)
	for _, candidate := range []string{path, resolved} {
		name, err := filepath.Rel(root, candidate)
		if err == nil && filepath.IsLocal(name) {
			return filepath.ToSlash(name), true
		}
	}
	return "", false
}
