package sandbox

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"
)

// startProxy serves a proxy on loopback. With allowLoopback, the test's servers stand in for other hosts.
func startProxy(t *testing.T, upstream *url.URL, allowLoopback bool) *url.URL {
	p := &proxy{getUpstream: func(*url.URL) (*url.URL, error) { return upstream, nil }, checkAddress: refuseHostAddress}
	if allowLoopback {
		p.checkAddress = func(netip.Addr) error { return nil }
	}
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	address, _ := url.Parse(server.URL)
	return address
}

func TestProxyForwardsOnlyToAllowedAddresses(t *testing.T) {
	echoQuery := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "served ", r.URL.RawQuery) })
	for _, server := range []*httptest.Server{httptest.NewServer(echoQuery), httptest.NewTLSServer(echoQuery)} {
		defer server.Close()
		for name, test := range map[string]struct {
			proxyURL *url.URL
			isServed bool
		}{
			"direct":                  {startProxy(t, nil, true), true},
			"upstream":                {startProxy(t, startProxy(t, nil, true), true), true},
			"refused":                 {startProxy(t, nil, false), false},
			"refused before upstream": {startProxy(t, startProxy(t, nil, true), false), false},
			"refused by upstream":     {startProxy(t, startProxy(t, nil, false), true), false},
		} {
			transport := server.Client().Transport.(*http.Transport).Clone()
			transport.Proxy, transport.DisableKeepAlives = http.ProxyURL(test.proxyURL), true
			var body []byte
			response, err := (&http.Client{Transport: transport}).Get(server.URL + "/?a=1;b=2")
			if err == nil {
				body, _ = io.ReadAll(response.Body)
				response.Body.Close()
			}
			if isRefused := strings.Contains(fmt.Sprint(err), "Bad Gateway") || strings.Contains(string(body), "own address of the host"); isRefused == test.isServed ||
				test.isServed && string(body) != "served a=1;b=2" {
				t.Errorf("%s, %s: got %q, %v", name, server.URL, body, err)
			}
		}
	}
}
