package mcpclient

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"time"
)

// signingKey is a client's private key, with which it proves who it is (RFC 7523).
type signingKey struct {
	algorithm string
	sign      func(digest []byte) ([]byte, error)
}

func parseSigningKey(text string) (*signingKey, error) {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return nil, errors.New("it is not PEM")
	}
	var parsed any
	var err error
	switch block.Type {
	case "RSA PRIVATE KEY":
		parsed, err = x509.ParsePKCS1PrivateKey(block.Bytes)
	case "EC PRIVATE KEY":
		parsed, err = x509.ParseECPrivateKey(block.Bytes)
	default:
		parsed, err = x509.ParsePKCS8PrivateKey(block.Bytes)
	}
	if err != nil {
		return nil, err
	}
	if key, ok := parsed.(*rsa.PrivateKey); ok {
		return &signingKey{"RS256",
			func(digest []byte) ([]byte, error) { return rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest) }}, nil
	}
	if key, ok := parsed.(*ecdsa.PrivateKey); ok && key.Curve == elliptic.P256() {
		return &signingKey{"ES256", func(digest []byte) ([]byte, error) { return signES256(key, digest) }}, nil
	}
	return nil, errors.New("it is of another kind")
}

// signES256 writes the two numbers of a signature side by side, as a JWT has them.
func signES256(key *ecdsa.PrivateKey, digest []byte) ([]byte, error) {
	const size = 32
	r, s, err := ecdsa.Sign(rand.Reader, key, digest)
	if err != nil {
		return nil, err
	}
	return append(r.FillBytes(make([]byte, size)), s.FillBytes(make([]byte, size))...), nil
}

// assert returns a JWT that names the client to one authorization server, for a few minutes.
func (k *signingKey) assert(clientID, issuer string) (string, error) {
	now := time.Now()
	claims := struct {
		Issuer   string `json:"iss"`
		Subject  string `json:"sub"`
		Audience string `json:"aud"`
		ID       string `json:"jti"`
		IssuedAt int64  `json:"iat"`
		Expires  int64  `json:"exp"`
	}{clientID, clientID, issuer, rand.Text(), now.Unix(), now.Add(5 * time.Minute).Unix()}
	header := map[string]string{"alg": k.algorithm, "typ": "JWT"}

	base64URL := base64.RawURLEncoding.EncodeToString
	signed := base64URL(encode(header)) + "." + base64URL(encode(claims))
	digest := sha256.Sum256([]byte(signed))
	signature, err := k.sign(digest[:])
	return signed + "." + base64URL(signature), err
}
