package providers

import (
	"cmp"
	"crypto/tls"
	"net/http"
	"sync"
)

var trustingClients sync.Map

// Trusting returns a client for Endpoint.Client that checks servers by config. Those with one id share their connections.
func Trusting(id string, config *tls.Config) *http.Client {
	transport := httpClient.Transport.(*http.Transport).Clone()
	transport.TLSClientConfig = config
	client, _ := trustingClients.LoadOrStore(id, &http.Client{Transport: transport, CheckRedirect: httpClient.CheckRedirect})
	return client.(*http.Client)
}

func (e *Endpoint) client() *http.Client { return cmp.Or(e.Client, httpClient) }
