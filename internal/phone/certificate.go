package phone

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"

	"orkas/internal/home"
)

// certificateDays is within the 825 that Apple's systems allow.
const certificateDays = 800

// ownCertificate is kept for as long as it fits, since each new one has every phone warn again.
func (b Book) ownCertificate(host string) (tls.Certificate, error) {
	path := filepath.Join(b.dir, "certificate.pem")
	kept, err := tls.LoadX509KeyPair(path, path)
	if err == nil && kept.Leaf.VerifyHostname(host) == nil && time.Now().AddDate(0, 1, 0).Before(kept.Leaf.NotAfter) {
		return kept, nil
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Orkas"}, NotBefore: time.Now().AddDate(0, 0, -1), NotAfter: time.Now().AddDate(0, 0, certificateDays),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}, DNSNames: []string{host},
	}
	if ip := net.ParseIP(host); ip != nil {
		template.DNSNames, template.IPAddresses = nil, []net.IP{ip}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return kept, err
	}
	public, publicErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, privateErr := x509.MarshalPKCS8PrivateKey(key)
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: public}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...)
	if err := errors.Join(publicErr, privateErr, os.MkdirAll(b.dir, 0o700)); err != nil {
		return kept, err
	} else if err := home.Replace(path, both); err != nil {
		return kept, err
	}
	return tls.X509KeyPair(both, both)
}
