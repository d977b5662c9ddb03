package hub

import (
	"crypto/tls"
	"fmt"
	"log"
	"net"
	"net/http"
	"strconv"
	"time"
)

// ServeHTTP serves a handler on a port of its own, with the hub's certificate, until the hub is closed. It returns the URL.
func (h *Hub) ServeHTTP(listen string, handler http.Handler) (url string, err error) {
	address, err := resolve(listen)
	if err != nil {
		return "", err
	} else if h.certificate == nil && !address.IP.IsLoopback() {
		return "", fmt.Errorf("%s is not on loopback, and so needs TLS: add --tls", listen)
	}
	listener, err := net.Listen("tcp", address.String())
	if err != nil {
		return "", fmt.Errorf("%w: choose another address", err)
	}
	host, _, _ := net.SplitHostPort(h.public.Servers[0])
	if h.options.Advertise == "" && !address.IP.IsUnspecified() {
		host = address.IP.String()
	}
	url = "://" + net.JoinHostPort(host, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	if h.certificate != nil {
		url, listener = "s"+url, tls.NewListener(listener, h.tlsConfig())
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: dialTimeout, IdleTimeout: 2 * time.Minute, ErrorLog: log.New(h.options.Log, "", 0)}
	h.closers = append(h.closers, server)
	go func() { _ = server.Serve(listener) }() // it ends when it is closed
	return "http" + url, nil
}
