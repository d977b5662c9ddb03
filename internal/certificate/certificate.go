// Package certificate gives a server its TLS certificate: the user's, or one that it signs itself.
package certificate

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"

	"orkas/internal/home"
)

// maxFileBytes is many times a bundle of all the public authorities.
const maxFileBytes = 4 << 20

// Read returns a PEM file without the byte order mark that would hide its first block.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB, so it is no certificate or key", path, maxFileBytes>>20)
	}
	return bytes.TrimPrefix(text, []byte("\ufeff")), err
}

// Load reads the user's certificate and key.
func Load(certFile, keyFile string) (pair tls.Certificate, _ error) {
	public, publicErr := Read(certFile)
	private, privateErr := Read(keyFile)
	err := errors.Join(publicErr, privateErr)
	if err == nil {
		pair, err = tls.X509KeyPair(public, private)
	}
	if err != nil {
		return pair, fmt.Errorf("the certificate cannot be used (%w): give it and its key as PEM files", err)
	}
	return pair, nil
}

// Make signs a template with a new key, and keeps both in one file.
func Make(path string, template *x509.Certificate) (none tls.Certificate, _ error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return none, err
	}
	public, publicErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, privateErr := x509.MarshalPKCS8PrivateKey(key)
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: public}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...)
	if err := errors.Join(publicErr, privateErr); err != nil {
		return none, err
	} else if err := home.Put(path, both); err != nil {
		return none, err
	}
	return tls.X509KeyPair(both, both)
}
