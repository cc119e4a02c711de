package sandbox

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"testing"
)

// Nothing here is looked up or dialled.
func TestWhichAddressesAreAllowed(t *testing.T) {
	p := newProxy([]string{"api.test", "*.cdn.test:443", "*.inner.test", "10.0.0.7:80"}, nil)
	p.resolve = func(_ context.Context, _, host string) ([]netip.Addr, error) {
		known := map[string][]string{
			"api.test":          {"203.0.113.1"},
			"a.b.cdn.test":      {"203.0.113.2"},
			"mixed.inner.test":  {"127.0.0.1", "203.0.113.3"},
			"named.inner.test":  {"10.0.0.7"},
			"mapped.inner.test": {"::ffff:192.168.0.2"},
			"link.inner.test":   {"fe80::2"},
			"nat.inner.test":    {"64:ff9b::a00:2"},
			"zero.inner.test":   {"0.0.0.0"},
		}
		if known[host] == nil {
			t.Errorf("%s was looked up", host)
		}
		var addresses []netip.Addr
		for _, address := range known[host] {
			addresses = append(addresses, netip.MustParseAddr(address))
		}
		return addresses, nil
	}
	for target, want := range map[string]string{
		"API.test.:22":        "203.0.113.1:22",
		"a.b.cdn.test:443":    "203.0.113.2:443",
		"mixed.inner.test:80": "203.0.113.3:80",
		"named.inner.test:80": "10.0.0.7:80",
	} {
		if got, err := p.addressesOf(t.Context(), target); !slices.Equal(got, []string{want}) {
			t.Errorf("%s: got %v, %v", target, got, err)
		}
	}
	for target, missing := range map[string]string{
		"cdn.test:443":         "cdn.test",
		"evilcdn.test:443":     "evilcdn.test",
		"sub.api.test:443":     "sub.api.test",
		"a.cdn.test:8443":      "a.cdn.test:8443",
		"named.inner.test:81":  "10.0.0.7:81",
		"mapped.inner.test:80": "192.168.0.2:80",
		"link.inner.test:80":   "[fe80::2]:80",
		"nat.inner.test:80":    "[64:ff9b::a00:2]:80",
		"zero.inner.test:80":   "0.0.0.0:80",
	} {
		got, err := p.addressesOf(t.Context(), target)
		if r, _ := errors.AsType[refusal](err); got != nil || r.missing != missing {
			t.Errorf("%s: got %v, %#v", target, got, err)
		}
	}
}
