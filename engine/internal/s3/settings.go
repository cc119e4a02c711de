package s3

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/aws/smithy-go/aws-http-auth/credentials"

	"github.com/agt/agt/engine/internal/proc"
	"github.com/agt/agt/resources"
)

// settings holds where requests go, and the credentials that sign them.
type settings struct {
	region, endpoint string
	credentials      credentials.Credentials
	// origin says where the credentials were found.
	origin string
}

func (h Host) getenv(name string) string {
	value, _ := proc.LookupEnv(h.Environ, name)
	return strings.TrimSpace(value)
}

// settings takes each value from the connector, the variables or the profile, in that order.
func (h Host) settings(connector *resources.Connector) (settings, error) {
	name := cmp.Or(h.getenv("AWS_PROFILE"), "default")
	profile, err := h.profile(name)
	if err != nil {
		return settings{}, err
	}
	s := settings{
		region:   cmp.Or(connector.Region, h.getenv("AWS_REGION"), h.getenv("AWS_DEFAULT_REGION"), profile["region"], "us-east-1"),
		endpoint: cmp.Or(connector.EndpointURL, h.getenv("AWS_ENDPOINT_URL_S3"), h.getenv("AWS_ENDPOINT_URL"), profile["endpoint_url"]),
	}
	lookUp := func(key string) string { return h.getenv(strings.ToUpper(key)) }
	s.origin = "the AWS_ variables"
	if lookUp("aws_access_key_id")+lookUp("aws_secret_access_key") == "" {
		lookUp = func(key string) string { return profile[key] }
		s.origin = "the AWS profile " + name
	}
	s.credentials = credentials.Credentials{
		AccessKeyID:     lookUp("aws_access_key_id"),
		SecretAccessKey: lookUp("aws_secret_access_key"),
		SessionToken:    lookUp("aws_session_token"),
	}
	h.Secret(s.credentials.SecretAccessKey)
	h.Secret(s.credentials.SessionToken)

	hasID, hasSecret := s.credentials.AccessKeyID != "", s.credentials.SecretAccessKey != ""
	signsIn := cmp.Or(lookUp("sso_session"), lookUp("sso_start_url"), lookUp("role_arn"), lookUp("credential_process")) != ""
	switch {
	case hasID != hasSecret:
		return s, resources.CodeMissingKey.Errorf("only half of a key is in %s", s.origin).
			WithHint("set both the access key id and the secret access key")
	case !hasID && signsIn:
		return s, resources.CodeMissingKey.Errorf("%s has no key, and agt does not sign in or assume roles", s.origin).
			WithHint("export its keys first: eval \"$(aws configure export-credentials --format env)\"")
	case !hasID && len(profile) == 0 && name != "default":
		return s, resources.CodeMissingKey.Errorf("%s does not exist", s.origin).WithHint("check AWS_PROFILE")
	}
	return s, nil
}

// profile returns a profile's keys from AWS's config and credentials files. The credentials file wins.
func (h Host) profile(name string) (map[string]string, error) {
	configSection := "profile " + name
	if name == "default" {
		configSection = name
	}
	keys, err := readSection(h.sharedFile("AWS_CONFIG_FILE", "config"), configSection)
	if err != nil {
		return nil, err
	}
	secrets, err := readSection(h.sharedFile("AWS_SHARED_CREDENTIALS_FILE", "credentials"), name)
	maps.Copy(keys, secrets)
	return keys, err
}

// sharedFile returns the path of one of AWS's files, or "" if there is no home to look in.
func (h Host) sharedFile(variable, name string) string {
	if file := h.getenv(variable); file != "" {
		return file
	}
	home := cmp.Or(h.getenv("HOME"), h.getenv("USERPROFILE"))
	if home == "" {
		return ""
	}
	return filepath.Join(home, ".aws", name)
}

// readSection returns the keys of one section of an INI file, which need not exist.
func readSection(file, section string) (map[string]string, error) {
	keys := map[string]string{}
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return keys, nil
	}
	var text string
	if err == nil {
		text, err = resources.DecodeText(data)
	}
	if err != nil {
		return nil, resources.CodeInvalid.Errorf("cannot read the AWS settings in %s: %v", file, err)
	}
	var current string
	// A key with no value opens a nested block of one service's settings. Its indented lines are skipped.
	blockIndent := -1
	for raw := range strings.Lines(text) {
		line := strings.TrimSpace(raw)
		indent := len(raw) - len(strings.TrimLeft(raw, " \t"))
		isInBlock := blockIndent >= 0 && indent > blockIndent
		if line == "" || line[0] == '#' || line[0] == ';' || isInBlock {
			continue
		}
		blockIndent = -1
		if header, ok := strings.CutPrefix(line, "["); ok {
			header, _, _ = strings.Cut(header, "]")
			current = strings.Join(strings.Fields(header), " ")
			continue
		}
		key, value, _ := strings.Cut(line, "=")
		words := strings.Fields(value) // What follows the first word is a comment.
		if len(words) == 0 {
			blockIndent = indent
		} else if current == section {
			keys[strings.ToLower(strings.TrimSpace(key))] = words[0]
		}
	}
	return keys, nil
}
