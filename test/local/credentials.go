package local

import (
	"crypto/rand"
	"crypto/tls"
	"errors"
	"os"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// Files in the cluster's state folder. Webhook servers expect the first two names.
const (
	certFile       = "tls.crt"
	keyFile        = "tls.key"
	signingKeyFile = "service-accounts.key"
	tokenFile      = "tokens.csv"
)

// credentials are made anew for each cluster. Its servers all have one address,
// so they share one certificate.
type credentials struct {
	serving    tls.Certificate
	caBundle   []byte
	adminToken string
}

func (c *Cluster) writeCredentials() error {
	chain, key, err := cert.GenerateSelfSignedCertKey(loopback, nil, nil)
	if err != nil {
		return err
	}
	serving, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	c.credentials = credentials{serving: serving, caBundle: chain, adminToken: rand.Text()}
	return errors.Join(
		os.WriteFile(c.statePath(certFile), chain, 0o600),
		os.WriteFile(c.statePath(keyFile), key, 0o600),
		os.WriteFile(c.statePath(signingKeyFile), signingKey, 0o600),
		os.WriteFile(c.statePath(tokenFile), []byte(c.credentials.adminToken+",admin,admin,system:masters\n"), 0o600),
	)
}

func (c *Cluster) kubeconfigPath(user string) string { return c.statePath(user + ".kubeconfig") }

// writeKubeconfig writes a kubeconfig for a user, and returns its path.
func (c *Cluster) writeKubeconfig(user string, auth *clientcmdapi.AuthInfo) (string, error) {
	return c.kubeconfigPath(user), c.writeKubeconfigFor(c.Config.Host, user, auth)
}

func (c *Cluster) writeKubeconfigFor(url, user string, auth *clientcmdapi.AuthInfo) error {
	const name = "local"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: url, CertificateAuthorityData: c.credentials.caBundle}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{user: auth},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: user}},
		CurrentContext: name,
	}, c.kubeconfigPath(user))
}
