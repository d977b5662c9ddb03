package hub

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"orkas/internal/home"
)

// certificate is the operator's, or else the hub's own, which is made when it is first needed.
func (o Options) certificate() (tls.Certificate, error) {
	if o.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(o.CertFile, o.KeyFile)
		if err != nil {
			err = fmt.Errorf("the certificate cannot be used (%w): give it and its key as PEM files", err)
		}
		return pair, err
	}
	path := o.Folder.path("certificate.pem")
	both, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if both, err = selfSigned(); err == nil {
			err = home.Replace(path, both)
		}
	}
	if err != nil {
		return tls.Certificate{}, err
	}
	pair, err := tls.X509KeyPair(both, both)
	if err != nil {
		err = fmt.Errorf("%s is damaged (%w): restore it, or delete it and give each user their new URL", path, err)
	}
	return pair, err
}

func selfSigned() ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "Orkas hub"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(100, 0, 0)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	return append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...), err
}

// certificatesIn keeps only the certificates of a PEM file, which may hold a private key as well.
func certificatesIn(file []byte) string {
	var kept []byte
	for block, rest := pem.Decode(bytes.TrimPrefix(file, []byte("\ufeff"))); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			kept = append(kept, pem.EncodeToMemory(block)...)
		}
	}
	return string(kept)
}
