package s3

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/smithy-go/aws-http-auth/sigv4"
	v4 "github.com/aws/smithy-go/aws-http-auth/v4"

	"github.com/agt/agt/resources"
)

const (
	attempts       = 3
	firstPause     = 200 * time.Millisecond
	answerTimeout  = 30 * time.Second
	requestTimeout = 10 * time.Minute
)

// client makes the requests of one scan. It is safe for concurrent use.
type client struct {
	connector *resources.Connector
	settings
	// bucket is the address of the bucket, with no slash at the end.
	bucket string
	http   *http.Client
}

func (h Host) newClient(connector *resources.Connector) (*client, error) {
	found, err := h.settings(connector)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		TLSHandshakeTimeout:   answerTimeout,
		ResponseHeaderTimeout: answerTimeout,
		IdleConnTimeout:       5 * time.Second,
		MaxIdleConnsPerHost:   16,
	}
	// A redirect would take the session token to a host that nobody has trusted.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &client{
		connector: connector,
		settings:  found,
		bucket:    bucketURL(found.endpoint, found.region, connector.Bucket),
		http:      &http.Client{Transport: transport, Timeout: requestTimeout, CheckRedirect: stay},
	}, nil
}

func bucketURL(endpoint, region, bucket string) string {
	if endpoint != "" {
		return strings.TrimRight(endpoint, "/") + "/" + bucket
	}
	host := "s3." + region + ".amazonaws.com"
	if strings.HasPrefix(region, "cn-") {
		host += ".cn"
	}
	// Such a bucket name is not valid in a host name, or Amazon's certificate would not cover it. Put it in the path.
	if strings.ContainsAny(bucket, "._") || bucket != strings.ToLower(bucket) {
		return "https://" + host + "/" + bucket
	}
	return "https://" + bucket + "." + host
}

// get requests an object, or the bucket itself if key is empty, and passes the response's body to use.
// It retries after a failure that may be temporary, so use may be called more than once.
func (c *client) get(ctx context.Context, key string, query url.Values, use func(io.Reader) error) error {
	pause := firstPause
	for attempt := 1; ; attempt++ {
		err := c.getOnce(ctx, key, query, use)
		if err == nil || attempt == attempts {
			return err
		}
		refused, wasRefused := errors.AsType[*refusal](err)
		if wasRefused && !refused.isTemporary() {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
			pause *= 4
		}
	}
}

func (c *client) getOnce(ctx context.Context, key string, query url.Values, use func(io.Reader) error) error {
	address := c.bucket
	if key != "" {
		escaped := escape(url.QueryEscape(key))
		address += "/" + strings.ReplaceAll(escaped, "%2F", "/")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.URL.RawQuery = escape(query.Encode())
	request.Header.Set("User-Agent", "agt")
	if err := c.sign(request); err != nil {
		return err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		return use(response.Body)
	}
	refused := &refusal{status: response.StatusCode, region: response.Header.Get("X-Amz-Bucket-Region")}
	_ = xml.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(refused) // The status may be all there is.
	return refused
}

// escape converts form encoding, where a space is "+", to the encoding that AWS signs, where it is "%20".
func escape(formEscaped string) string { return strings.ReplaceAll(formEscaped, "+", "%20") }

// sign signs a request. Without an access key the request stays unsigned, which works for a public bucket.
func (c *client) sign(request *http.Request) error {
	if c.credentials.AccessKeyID == "" {
		return nil
	}
	signer := sigv4.New(func(options *v4.SignerOptions) {
		options.DisableDoublePathEscape = true
		options.AddPayloadHashHeader = true
	})
	noBody := sha256.Sum256(nil)
	return signer.SignRequest(&sigv4.SignRequestInput{
		Request: request, PayloadHash: noBody[:], Credentials: c.credentials, Service: "s3", Region: c.region,
	})
}

// refusal is an answer other than 200.
type refusal struct {
	status int
	// region is where the server says that the bucket is.
	region string
	// Code is S3's error code. The message that comes with it is not read, because servers quote credentials in it.
	Code string
}

func (r *refusal) Error() string {
	return fmt.Sprintf("the server answered %d %.60s", r.status, cmp.Or(r.Code, http.StatusText(r.status)))
}

// Is maps the errors that concern a single object to the [fs] errors that the index understands.
func (r *refusal) Is(target error) bool {
	switch r.Code {
	case "NoSuchKey":
		return target == fs.ErrNotExist
	case "AccessDenied", "InvalidObjectState":
		return target == fs.ErrPermission
	}
	return false
}

func (r *refusal) concernsOneObject() bool { return r.Is(fs.ErrNotExist) || r.Is(fs.ErrPermission) }

func (r *refusal) isTemporary() bool {
	return r.status >= http.StatusInternalServerError || r.status == http.StatusTooManyRequests || r.Code == "RequestTimeout"
}

// explain turns the failure of an action, such as "list s3://docs", into an error with a code and a hint.
func (c *client) explain(action string, err error) error {
	if errors.Is(err, context.Canceled) {
		return context.Canceled
	}
	code := resources.CodeFailed
	hint := "try again, and check that endpoint_url is an S3 server"
	if failure, ok := errors.AsType[*url.Error](err); ok {
		code = resources.CodeUnreachable
		hint = "check the connector's endpoint_url and region, and your network"
		err = failure.Err
	}
	if refused, ok := errors.AsType[*refusal](err); ok {
		code, hint = c.advise(refused)
	}
	return code.Errorf("cannot %s: %v", action, err).WithHint(hint)
}

func (c *client) advise(r *refusal) (_ resources.Code, hint string) {
	denied := r.status == http.StatusForbidden || r.status == http.StatusUnauthorized || strings.HasSuffix(r.Code, "Token")
	switch {
	case r.isTemporary():
		return resources.CodeUnavailable, "try again later"
	case r.region != "" && r.region != c.region:
		return resources.CodeInvalid, fmt.Sprintf("the bucket is in another region: set region = %.40q", r.region)
	case r.Code == "RequestTimeTooSkewed":
		return resources.CodeFailed, "correct this machine's clock"
	case denied && c.credentials.AccessKeyID == "":
		return resources.CodeMissingKey, "no credentials were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
	case denied:
		return resources.CodeDenied, "check the credentials in " + c.origin + ": they need s3:ListBucket and s3:GetObject"
	}
	return resources.CodeInvalid, "check the connector's bucket, region and endpoint_url"
}
