package s3

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agt/agt/resources"
)

func TestSettings(t *testing.T) {
	home := t.TempDir()
	if err := os.Mkdir(filepath.Join(home, ".aws"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"credentials": "\uFEFF# Mine.\r\n[default]\r\naws_access_key_id=D\r\naws_secret_access_key = d/+= # old\r\n\r\n" +
			"[work] ; ours\r\n  AWS_ACCESS_KEY_ID = W\r\n  aws_secret_access_key = w\r\n  aws_session_token = t==",
		"config": "[default]\nregion = eu-west-1\n[profile  work]\nsts =\n  endpoint_url = https://sts.example\nregion = eu-north-1\n" +
			"[profile sso]\nsso_session = corp\n[profile public]\nendpoint_url = https://store.example\n",
	} {
		if err := os.WriteFile(filepath.Join(home, ".aws", name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for environ, want := range map[string]string{
		"":                   "eu-west-1||D|d/+=|",
		"AWS_PROFILE=work":   "eu-north-1||W|w|t==",
		"AWS_PROFILE=public": "us-east-1|https://store.example|||",
		"HOME=":              "us-east-1||||",
		"AWS_PROFILE=work AWS_ACCESS_KEY_ID=E AWS_SECRET_ACCESS_KEY=e":                "eu-north-1||E|e|",
		"AWS_REGION=a AWS_DEFAULT_REGION=b AWS_ENDPOINT_URL=c AWS_ENDPOINT_URL_S3=s3": "a|s3|D|d/+=|",

		"AWS_ACCESS_KEY_ID=E": "only half of a key is in the AWS_ variables",
		"AWS_PROFILE=sso":     "the AWS profile sso has no key, and agt does not sign in or assume roles",
		"AWS_PROFILE=play":    "the AWS profile play does not exist",
	} {
		secrets := map[string]bool{}
		host := Host{Environ: append([]string{"HOME=" + home}, strings.Fields(environ)...), Secret: func(value string) { secrets[value] = true }}
		s, err := host.settings(&resources.Connector{})
		key := s.credentials
		got := strings.Join([]string{s.region, s.endpoint, key.AccessKeyID, key.SecretAccessKey, key.SessionToken}, "|")
		if err != nil {
			got = fmt.Sprint(err)
		}
		if got != want || !secrets[key.SecretAccessKey] || !secrets[key.SessionToken] {
			t.Errorf("with %q: got %q, want %q; the secrets are %v", environ, got, want, secrets)
		}
	}
}

func TestBucketURL(t *testing.T) {
	for _, test := range [][4]string{
		{"", "eu-west-1", "docs", "https://docs.s3.eu-west-1.amazonaws.com"},
		{"", "eu-west-1", "docs.example", "https://s3.eu-west-1.amazonaws.com/docs.example"},
		{"", "cn-north-1", "docs", "https://docs.s3.cn-north-1.amazonaws.com.cn"},
		{"https://store.example/s3/", "auto", "docs", "https://store.example/s3/docs"},
	} {
		if got := bucketURL(test[0], test[1], test[2]); got != test[3] {
			t.Errorf("got %s, want %s", got, test[3])
		}
	}
}
