package documents

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// archive is a Word, PowerPoint or Excel file: a zip of XML parts that name each other.
type archive struct {
	// parts is keyed by partKey, because the names of parts are not case-sensitive.
	parts    map[string]*zip.File
	unpacked uint64
}

// readOffice opens an archive, and gives read the name of its main part.
func readOffice(out *markdown, data []byte, read func(out *markdown, a *archive, main string) error) error {
	const (
		oldFormatHeader = "\xd0\xcf\x11\xe0"
		// encryptedName is the start of "EncryptedPackage", in UTF-16.
		encryptedName = "E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00"
	)
	if bytes.HasPrefix(data, []byte(oldFormatHeader)) {
		// Office keeps an encrypted archive inside a file of its older format.
		if bytes.Contains(data, []byte(encryptedName)) {
			return errEncrypted
		}
		return refusal("in the format of Office 97-2003, despite its name: save it in the current format")
	}
	files, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return errors.New("it is cut short, or is not an Office file")
	}
	a := &archive{parts: map[string]*zip.File{}}
	for _, f := range files.File {
		a.parts[partKey(f.Name)] = f
	}
	links, err := a.links("")
	if err != nil {
		return err
	}
	main := links.ofType("officeDocument")
	if main == "" {
		return errors.New("it is a zip file with no Office document in it")
	}
	return read(out, a, main)
}

func partKey(name string) string {
	if unescaped, err := url.PathUnescape(name); err == nil {
		name = unescaped
	}
	return strings.ToLower(path.Join("/", strings.ReplaceAll(name, `\`, "/")))
}

func (a *archive) has(part string) bool { return a.parts[partKey(part)] != nil }

// each calls use with every outermost element of a part that has one of the
// names. Only one of them is in memory at a time.
func (a *archive) each(part string, use func(*element) error, names ...string) error {
	file := a.parts[partKey(part)]
	if file == nil {
		return fmt.Errorf("its part %q is missing", part)
	}
	// The declared size can be relied on: the zip reader fails if a part turns out to be larger.
	a.unpacked += min(file.UncompressedSize64, maxUnpackedBytes+1)
	if a.unpacked > maxUnpackedBytes {
		return tooLarge("it unpacks to", maxUnpackedBytes)
	}
	const encryptedFlag = 1
	if file.Flags&encryptedFlag != 0 {
		return errEncrypted
	}
	content, err := file.Open()
	if err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	defer content.Close()
	// A part is UTF-8, or UTF-16 with a byte-order mark.
	decoder := xml.NewDecoder(transform.NewReader(content, unicode.BOMOverride(transform.Nop)))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
		start, ok := token.(xml.StartElement)
		if !ok || !slices.Contains(names, start.Name.Local) {
			continue
		}
		e, err := parseElement(decoder, start, 0)
		if err == nil {
			err = use(e)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
	}
}

// root returns a part's top element, which must be called name. It returns nil if there is no such part or element.
func (a *archive) root(part, name string) (root *element, err error) {
	if !a.has(part) {
		return nil, nil
	}
	err = a.each(part, func(e *element) error {
		root = e
		return nil
	}, name)
	return root, err
}

// link leads from one part to another.
type link struct{ id, kind, part string }

type links []link

// links returns the links from a part to other parts. For "", it returns those of the archive itself.
func (a *archive) links(part string) (links, error) {
	dir, name := path.Split(part)
	root, err := a.root(dir+"_rels/"+name+".rels", "Relationships")
	var found links
	for _, e := range root.all("Relationship") {
		target := strings.ReplaceAll(e.attr("Target"), `\`, "/")
		if !path.IsAbs(target) {
			target = path.Join(dir, target)
		}
		if e.attr("TargetMode") != "External" {
			found = append(found, link{id: e.attr("Id"), kind: path.Base(e.attr("Type")), part: target})
		}
	}
	return found, err
}

func (l links) ofType(kind string) string {
	for _, link := range l {
		if link.kind == kind {
			return link.part
		}
	}
	return ""
}

func (l links) withID(id string) string {
	for _, link := range l {
		if link.id == id {
			return link.part
		}
	}
	return ""
}

// alternative picks the child to read of an AlternateContent element, which holds the same content in several forms.
func alternative(e *element) *element { return cmp.Or(e.child("Choice"), e.child("Fallback")) }
