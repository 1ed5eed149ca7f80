package sandbox

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"slices"
	"syscall"
	"time"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/netutil"
	"golang.org/x/sys/unix"

	"github.com/perfbot/perfbot/runner/internal/proc"
)

const maxConnectionCount = 256

// proxy is the only route out of a sandbox: an HTTP proxy that refuses this host's own addresses.
type proxy struct {
	// getUpstream returns the operator's proxy for a URL, or nil.
	getUpstream func(*url.URL) (*url.URL, error)
	// checkAddress returns an error for a destination that is refused.
	checkAddress       func(netip.Addr) error
	jobEnd, sandboxEnd *os.File
	server             http.Server
}

// newProxy forwards through the proxies that env names.
func newProxy(env []string) (*proxy, error) {
	getVariable := func(lower, upper string) string {
		first, _ := proc.Lookup(env, lower)
		second, _ := proc.Lookup(env, upper)
		return cmp.Or(first, second)
	}
	upstream := httpproxy.Config{
		HTTPProxy: getVariable("http_proxy", "HTTP_PROXY"), HTTPSProxy: getVariable("https_proxy", "HTTPS_PROXY"), NoProxy: getVariable("no_proxy", "NO_PROXY"),
	}
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	p := &proxy{getUpstream: upstream.ProxyFunc(), checkAddress: refuseHostAddress}
	p.jobEnd, p.sandboxEnd = os.NewFile(uintptr(fds[0]), "job"), os.NewFile(uintptr(fds[1]), "sandbox")
	p.server.Handler, p.server.ReadHeaderTimeout = p, time.Minute
	return p, nil
}

func (p *proxy) serve() {
	if listener, err := receiveListener(p.jobEnd); err == nil { // otherwise the sandbox has printed why
		_ = p.server.Serve(netutil.LimitListener(listener, maxConnectionCount))
	}
}

func (p *proxy) close() {
	p.jobEnd.Close()
	p.server.Close()
}

// refuseHostAddress refuses loopback, link-local addresses, where clouds serve
// credentials, and the addresses of this host's interfaces.
func refuseHostAddress(address netip.Addr) error {
	address = address.Unmap().WithZone("")
	interfaces, err := net.InterfaceAddrs()
	if err != nil {
		return err
	}
	isOwn := slices.ContainsFunc(interfaces, func(own net.Addr) bool {
		prefix, _ := netip.ParsePrefix(own.String())
		return prefix.Addr() == address
	})
	if isOwn || !address.IsGlobalUnicast() {
		return fmt.Errorf("%s is a loopback, link-local or own address of the host", address)
	}
	return nil
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	reportError := func(w http.ResponseWriter, _ *http.Request, err error) {
		http.Error(w, fmt.Sprintf("perfbot's sandbox cannot connect to %s: %v", r.URL.Host, err), http.StatusBadGateway)
	}
	upstream, err := p.getUpstream(&url.URL{Scheme: cmp.Or(r.URL.Scheme, "https"), Host: r.URL.Host})
	dialer := &net.Dialer{Timeout: time.Minute}
	if upstream == nil { // checked as it is dialed, so a name cannot resolve differently later
		dialer.Control = func(_, address string, _ syscall.RawConn) error {
			parsed, _ := netip.ParseAddrPort(address)
			return p.checkAddress(parsed.Addr())
		}
	} else {
		err = p.checkName(r.Context(), r.URL.Hostname())
	}
	switch {
	case err != nil:
	case r.Method == http.MethodConnect:
		err = serveTunnel(w, r, dialer, upstream)
	default:
		transport := &http.Transport{Proxy: http.ProxyURL(upstream), DialContext: dialer.DialContext, DisableKeepAlives: true, DisableCompression: true}
		rewrite := func(request *httputil.ProxyRequest) { request.Out.URL.RawQuery = r.URL.RawQuery }
		(&httputil.ReverseProxy{Rewrite: rewrite, Transport: transport, ErrorHandler: reportError}).ServeHTTP(w, r)
	}
	if err != nil {
		reportError(w, r, err)
	}
}

// numericName matches forms such as 127.1 and 0x7f000001, which inet_aton accepts and Go does not.
var numericName = regexp.MustCompile(`(?i)(^|\.)(\d+|0x[0-9a-f]*)\.?$`)

// checkName checks a destination that an upstream proxy, perhaps on this host, will
// dial. A name that does not resolve passes: behind a proxy, most do not.
func (p *proxy) checkName(ctx context.Context, name string) error {
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", name)
	if len(addresses) == 0 && (name == "" || numericName.MatchString(name)) {
		return fmt.Errorf("%q is not a valid address", name)
	}
	for _, address := range addresses {
		if err := p.checkAddress(address); err != nil {
			return err
		}
	}
	return nil
}

// serveTunnel answers a CONNECT request. An upstream proxy gets the request too, and gives the answer.
func serveTunnel(w http.ResponseWriter, r *http.Request, dialer *net.Dialer, upstream *url.URL) error {
	dial, address := dialer.DialContext, r.URL.Host
	if upstream != nil {
		address = net.JoinHostPort(upstream.Hostname(), cmp.Or(upstream.Port(), upstream.Scheme))
		if upstream.Scheme == "https" {
			dial = (&tls.Dialer{NetDialer: dialer}).DialContext
		}
	}
	server, err := dial(r.Context(), "tcp", address)
	if err != nil {
		return err
	}
	defer server.Close()
	fromServer := bufio.NewReader(server)
	if upstream != nil {
		// Only after its consent may the client's bytes follow: they could be a second request.
		fmt.Fprintf(server, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n\r\n", r.URL.Host)
		response, err := http.ReadResponse(fromServer, r) //nolint:bodyclose // the body is the tunnel
		if err != nil {
			return err
		}
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("the proxy %s answered %s", upstream.Host, response.Status)
		}
	}
	client, fromClient, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer client.Close()
	fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(server, fromClient)
		server.Close()
	}()
	_, _ = io.Copy(client, fromServer)
	return nil
}
