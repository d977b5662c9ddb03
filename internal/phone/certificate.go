package phone

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"path/filepath"
	"time"

	"orkas/internal/certificate"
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
	return certificate.Make(path, template)
}
