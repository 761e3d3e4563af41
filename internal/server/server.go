// Package server is the HTTPS server that the hooks and the admission webhooks share.
package server

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"k8s.io/client-go/util/cert"
	runtimecatalog "sigs.k8s.io/cluster-api/api/runtime/catalog"
	runtimehooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	runtimeserver "sigs.k8s.io/cluster-api/exp/runtime/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

// Options say where and how to serve.
type Options struct {
	Host                       string
	Port                       int
	CertDir, CertName, KeyName string
	// ClientCAFile, if set, holds the authorities one of whose certificates a caller of the hooks must show.
	ClientCAFile string
	TLS          []func(*tls.Config)
}

// New returns a server with no handlers yet. It reloads its certificate when the files change.
func New(o Options) (*runtimeserver.Server, error) {
	catalog := runtimecatalog.New()
	if err := runtimehooksv1.AddToCatalog(catalog); err != nil {
		return nil, err
	}
	// Over HTTP/2 a caller would stay with one replica, and could open streams without bound.
	tlsOptions := append(slices.Clone(o.TLS), func(c *tls.Config) { c.NextProtos = []string{"http/1.1"} })
	if o.ClientCAFile != "" {
		authorities, err := cert.NewPool(o.ClientCAFile)
		if err != nil {
			return nil, fmt.Errorf("--client-ca-file: %w", err)
		}
		// The API server shows no certificate to a webhook, so only the hooks insist on one.
		tlsOptions = append(tlsOptions, func(c *tls.Config) { c.ClientCAs, c.ClientAuth = authorities, tls.VerifyClientCertIfGiven })
	}
	s, err := runtimeserver.New(runtimeserver.Options{
		Catalog: catalog, Host: o.Host, Port: o.Port, CertDir: o.CertDir, CertName: o.CertName, KeyName: o.KeyName, TLSOpts: tlsOptions,
	})
	if err != nil {
		return nil, err
	}
	s.Server = guarded{Server: s.Server, limits: newLimits(), hooksNeedCertificate: o.ClientCAFile != ""}
	return s, nil
}

// guarded puts every handler behind the limits.
type guarded struct {
	webhook.Server
	limits               limits
	hooksNeedCertificate bool
}

func (g guarded) Register(path string, handler http.Handler) {
	if g.hooksNeedCertificate && strings.HasPrefix(path, "/"+runtimehooksv1.GroupVersion.Group+"/") {
		handler = requireCertificate(handler)
	}
	g.Server.Register(path, g.limits.enforce(handler))
}

func requireCertificate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if len(r.TLS.VerifiedChains) == 0 {
			http.Error(w, "the hooks need a client certificate from an authority in --client-ca-file", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}
