// Package s3 lists and reads the objects of a bucket, at Amazon S3 or a compatible server.
//
// It makes its two kinds of request itself, and has AWS's library sign them. A whole SDK
// would slow the start of every command, and would look for credentials on the network.
package s3

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/agt/agt/index"
	"github.com/agt/agt/resources"
)

// maxPageBytes bounds one page of a listing: a thousand keys of 1 KiB, each byte of them escaped.
const maxPageBytes = 16 << 20

// Host holds what this package needs from the program that uses it.
type Host struct {
	// Environ holds the AWS variables.
	Environ []string
	// Secret is called with each credential that is read, so that it can be masked in output.
	Secret func(value string)
}

// Scanner returns the objects of an S3 connector. It reads no credential until a scan begins.
func (h Host) Scanner(connector *resources.Connector) index.Scanner { return scanner{h, connector} }

type scanner struct {
	host      Host
	connector *resources.Connector
}

// page is an answer to ListObjectsV2. XMLName makes decoding fail for any other document,
// such as a proxy's login page, which would otherwise look like an empty bucket.
type page struct {
	XMLName               xml.Name `xml:"ListBucketResult"`
	IsTruncated           bool
	NextContinuationToken string
	EncodingType          string
	Contents              []object
}

type object struct {
	Key, ETag    string
	Size         int64
	LastModified time.Time
}

func (s scanner) Scan(ctx context.Context, visit func(index.Item) error) error {
	c, err := s.host.newClient(s.connector)
	if err != nil {
		return err
	}
	folder := s.connector.Folder()
	// Stop if the server repeats a token, or gives none: the listing would never end.
	used := map[string]bool{}
	for token := ""; !used[token]; {
		used[token] = true
		listed, err := c.list(ctx, folder, token)
		if err != nil {
			return err
		}
		for _, o := range listed.Contents {
			name, inside := strings.CutPrefix(o.Key, folder)
			isFolder := name == "" || strings.HasSuffix(name, "/")
			if !inside || isFolder {
				continue
			}
			if err := visit(c.item(name, o)); err != nil {
				return err
			}
		}
		if !listed.IsTruncated {
			return nil
		}
		token = listed.NextContinuationToken
	}
	return resources.CodeFailed.Errorf("the listing of %s goes on, but the server does not say where", s.connector.Address()).
		WithHint("the server must support ListObjectsV2")
}

func (c *client) list(ctx context.Context, folder, token string) (page, error) {
	// XML cannot carry every character of a key, so the server is asked to escape them.
	query := url.Values{"list-type": {"2"}, "encoding-type": {"url"}, "prefix": {folder}}
	if token != "" {
		query.Set("continuation-token", token)
	}
	var listed page
	err := c.get(ctx, "", query, func(body io.Reader) error {
		listed = page{}
		return xml.NewDecoder(io.LimitReader(body, maxPageBytes)).Decode(&listed)
	})
	if err != nil {
		return listed, c.explain("list "+c.connector.Address(), err)
	}
	if listed.EncodingType != "url" {
		return listed, nil
	}
	for i, o := range listed.Contents {
		listed.Contents[i].Key, err = url.QueryUnescape(o.Key)
		if err != nil {
			return listed, c.explain("list "+c.connector.Address(), err)
		}
	}
	return listed, nil
}

func (c *client) item(name string, o object) index.Item {
	version := o.ETag
	if version == "" {
		version = fmt.Sprint(o.Size, o.LastModified.UnixNano())
	}
	return index.Item{
		SourceID:  name,
		SourceURL: "s3://" + c.connector.Bucket + "/" + o.Key,
		UpdatedAt: o.LastModified,
		Size:      o.Size,
		Version:   version,
		Read:      func(ctx context.Context) ([]byte, error) { return c.read(ctx, o) },
	}
}

// read returns an object's content, which may be newer than the listing.
func (c *client) read(ctx context.Context, o object) (data []byte, err error) {
	// The limit allows for an object that has grown since it was listed, but stops an endless response.
	limit := 2*o.Size + 1<<20
	err = c.get(ctx, o.Key, nil, func(body io.Reader) (err error) {
		data, err = io.ReadAll(io.LimitReader(body, limit))
		return err
	})
	if refused, ok := errors.AsType[*refusal](err); ok && refused.concernsOneObject() {
		return nil, refused
	}
	if err == nil && int64(len(data)) == limit {
		err = errors.New("it is far larger than the listing said")
	}
	if err != nil {
		return nil, c.explain(fmt.Sprintf("read %q", o.Key), err)
	}
	return data, nil
}
