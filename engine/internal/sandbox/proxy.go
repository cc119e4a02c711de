package sandbox

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/agt/agt/resources"
)

const (
	dialTimeout = 30 * time.Second
	// maxRefusals bounds what one report tells of.
	maxRefusals = 10
)

// proxy is a sandbox's only way out. It speaks HTTP and CONNECT, to the named hosts.
type proxy struct {
	rules   []resources.HostRule
	resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
	refused func(refusal)
	// open is a context that ends with the sandbox. Every connection is closed then.
	open  context.Context
	close context.CancelFunc

	mu       sync.Mutex
	refusals []refusal
}

// refusal is a connection that the rules do not allow.
type refusal struct {
	target string
	// why is empty, or a clause to follow the target.
	why string
	// missing is the entry of network that would allow it.
	missing string
}

func (r refusal) Error() string { return "the sandbox does not allow " + r.target + r.why }

func newProxy(network []string, refused func(refusal)) *proxy {
	p := &proxy{resolve: net.DefaultResolver.LookupNetIP, refused: refused}
	p.open, p.close = context.WithCancel(context.Background())
	for _, entry := range network {
		if rule, ok := resources.ParseHostRule(entry); ok {
			p.rules = append(p.rules, rule)
		}
	}
	return p
}

// environment returns the variables that send programs to the proxy at this address.
func (p *proxy) environment(address string) []string {
	// npm looks for a newer npm unasked, and that refusal would advise a host that the command does not need.
	env := []string{"NPM_CONFIG_UPDATE_NOTIFIER=false"}
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
		env = append(env, name+"=http://"+address)
	}
	if len(p.rules) > 0 {
		env = append(env, "NODE_USE_ENV_PROXY=1")
	}
	// Loopback means the sandbox's own, where tests start their servers, unless the rules name the host's.
	namesLoopback := func(rule resources.HostRule) bool {
		return rule.Host == "localhost" || net.ParseIP(rule.Host).IsLoopback()
	}
	if !slices.ContainsFunc(p.rules, namesLoopback) {
		env = append(env, "NO_PROXY=localhost,127.0.0.1,::1", "no_proxy=localhost,127.0.0.1,::1")
	}
	return env
}

// serve answers on the listener until the proxy is closed.
func (p *proxy) serve(listener net.Listener) {
	quiet := log.New(io.Discard, "", 0)
	dial := func(ctx context.Context, _, target string) (net.Conn, error) { return p.dial(ctx, target) }
	forward := &httputil.ReverseProxy{
		// The name that was allowed is the one that the server is asked for.
		Rewrite:       func(r *httputil.ProxyRequest) { r.Out.Host = r.In.URL.Host },
		Transport:     &http.Transport{DialContext: dial, DisableKeepAlives: true, DisableCompression: true},
		FlushInterval: -1,
		ErrorLog:      quiet,
		ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, err error) { answerFailure(w, err) },
	}
	handle := func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect {
			p.tunnel(w, r)
		} else {
			forward.ServeHTTP(w, r)
		}
	}
	server := &http.Server{Handler: http.HandlerFunc(handle), ErrorLog: quiet, ReadHeaderTimeout: time.Minute}
	context.AfterFunc(p.open, func() { _ = server.Close() })
	_ = server.Serve(listener) // It ends only by being closed.
}

func answerFailure(w http.ResponseWriter, err error) {
	status := http.StatusBadGateway
	if _, refused := errors.AsType[refusal](err); refused {
		status = http.StatusForbidden
	}
	http.Error(w, "agt: "+err.Error(), status)
}

func (p *proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	remote, err := p.dial(p.open, r.URL.Host)
	if err != nil {
		answerFailure(w, err)
		return
	}
	defer remote.Close()
	local, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer local.Close()
	defer context.AfterFunc(p.open, func() { _ = remote.Close() })()
	if _, err := io.WriteString(local, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(remote, buffered) // Either side may hang up at any time.
		if tcp, ok := remote.(*net.TCPConn); ok {
			_ = tcp.CloseWrite()
		}
	}()
	_, _ = io.Copy(local, remote)
}

// dial connects to an address that it has checked, so a second answer of DNS cannot lead elsewhere.
func (p *proxy) dial(ctx context.Context, target string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	addresses, err := p.addressesOf(ctx, target)
	if r, refused := errors.AsType[refusal](err); refused {
		p.record(r)
	}
	for _, address := range addresses {
		dialer := net.Dialer{Timeout: dialTimeout / time.Duration(min(len(addresses), 6))}
		var conn net.Conn
		if conn, err = dialer.DialContext(ctx, "tcp", address); err == nil {
			return conn, nil
		}
	}
	return nil, err
}

// addressesOf returns at least one address that the rules allow for "host:port", or an error.
// A host that they do not name is not looked up, since a question to DNS carries data out too.
func (p *proxy) addressesOf(ctx context.Context, target string) ([]string, error) {
	asked, ok := resources.ParseHostRule(target)
	if !ok || asked.Port == "" || asked.Host[0] == '*' || len(asked.Host) > 253 {
		return nil, errors.New("the request names no host and port")
	}
	target = net.JoinHostPort(asked.Host, asked.Port)
	isAddress := net.ParseIP(asked.Host) != nil
	switch allowed := p.allows(asked); {
	case !allowed && !isAddress && (asked.Port == "443" || asked.Port == "80"):
		return nil, refusal{target: target, missing: asked.Host}
	case !allowed:
		return nil, refusal{target: target, missing: target}
	case isAddress:
		return []string{target}, nil
	}
	resolved, err := p.resolve(ctx, "ip", asked.Host)
	if err != nil || len(resolved) == 0 {
		return nil, errors.New("cannot find the address of " + asked.Host)
	}
	slices.SortFunc(resolved, func(a, b netip.Addr) int { return a.Unmap().BitLen() - b.Unmap().BitLen() })
	var addresses []string
	for _, address := range resolved {
		host := address.Unmap().String()
		if isPublic(address.Unmap()) || p.allows(resources.HostRule{Host: host, Port: asked.Port}) {
			addresses = append(addresses, net.JoinHostPort(host, asked.Port))
		}
	}
	if addresses == nil {
		local := net.JoinHostPort(resolved[0].Unmap().String(), asked.Port)
		return nil, refusal{target: target, why: ", which leads to the local address " + local, missing: local}
	}
	return addresses, nil
}

func (p *proxy) allows(asked resources.HostRule) bool {
	return slices.ContainsFunc(p.rules, func(rule resources.HostRule) bool { return rule.Covers(asked) })
}

// isPublic reports whether an address is neither this machine's loopback nor of a private network.
func isPublic(address netip.Addr) bool {
	if netip.MustParsePrefix("64:ff9b::/96").Contains(address) { // It stands for the IPv4 address at its end.
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	for _, reserved := range []string{"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "240.0.0.0/4", "64:ff9b:1::/48", "fec0::/10"} {
		if netip.MustParsePrefix(reserved).Contains(address) {
			return false
		}
	}
	return address.IsGlobalUnicast() && !address.IsPrivate()
}

func (p *proxy) record(r refusal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.refusals) < maxRefusals && !slices.Contains(p.refusals, r) {
		p.refusals = append(p.refusals, r)
		p.refused(r)
	}
}

func (p *proxy) takeRefusals() []refusal {
	p.mu.Lock()
	defer p.mu.Unlock()
	taken := p.refusals
	p.refusals = nil
	return taken
}
