package hub

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"orkas/internal/certificate"
)

// certificate is the operator's, or else the hub's own, which is made when it is first needed.
func (o Options) certificate() (tls.Certificate, error) {
	if o.CertFile != "" {
		return certificate.Load(o.CertFile, o.KeyFile)
	}
	path := o.Folder.path("certificate.pem")
	pair, err := tls.LoadX509KeyPair(path, path)
	if errors.Is(err, fs.ErrNotExist) {
		return certificate.Make(path, &x509.Certificate{
			Subject: pkix.Name{CommonName: "Orkas hub"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(100, 0, 0),
		})
	} else if err != nil {
		err = fmt.Errorf("%s cannot be used (%w): restore it, or delete it and give each user their new URL", path, err)
	}
	return pair, err
}

// certificatesIn keeps only the certificates of a PEM file, which may hold a private key as well.
func certificatesIn(file []byte) string {
	var kept []byte
	for block, rest := pem.Decode(file); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			kept = append(kept, pem.EncodeToMemory(block)...)
		}
	}
	return string(kept)
}
