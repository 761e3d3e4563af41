// Package server configures the Runtime SDK's HTTPS server, which the hooks and the admission webhooks share,
// and adds limits on what a caller can make it hold.
package server

import (
	"crypto/tls"
	"fmt"
	stdlog "log"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"k8s.io/client-go/util/cert"
	"k8s.io/utils/ptr"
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
	// ClientCAFile, if set, is a file of certificate authorities. A caller of the hooks must show a certificate from one of them.
	ClientCAFile string
	TLS          []func(*tls.Config)
	// limits replaces the default limits in tests.
	limits *limits
}

// New returns a server with no handlers yet.
func New(o Options) (*runtimeserver.Server, error) {
	catalog := runtimecatalog.New()
	if err := runtimehooksv1.AddToCatalog(catalog); err != nil {
		return nil, err
	}
	limits := ptr.Deref(o.limits, defaultLimits())
	tlsOptions := append(slices.Clone(o.TLS), func(c *tls.Config) {
		// Over HTTP/2 a caller would stay with one replica, and could open any number of streams.
		c.NextProtos = []string{"http/1.1"}
		// This callback is the only place where controller-runtime's server shows a new connection.
		c.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
			limits.connections.add(hello.Conn)
			return c, nil
		}
	})
	if o.ClientCAFile != "" {
		authorities, err := cert.NewPool(o.ClientCAFile)
		if err != nil {
			return nil, fmt.Errorf("--client-ca-file: %w", err)
		}
		// The SDK's ClientCAName would also require a certificate of the API server, which shows none to a webhook.
		tlsOptions = append(tlsOptions, func(c *tls.Config) { c.ClientCAs, c.ClientAuth = authorities, tls.VerifyClientCertIfGiven })
	}
	s, err := runtimeserver.New(runtimeserver.Options{
		Catalog: catalog, Host: o.Host, Port: o.Port, CertDir: o.CertDir, CertName: o.CertName, KeyName: o.KeyName, TLSOpts: tlsOptions,
	})
	if err != nil {
		return nil, err
	}
	s.Server = &middlewareServer{Server: s.Server, limits: limits, hooksNeedCertificate: o.ClientCAFile != ""}
	return s, nil
}

// LogErrorsTo sends the HTTP server's own errors, such as a failed TLS handshake, to a structured log, which quotes what a caller has sent.
// controller-runtime's server writes them to the standard library's logger, so this redirects that logger for the whole process.
func LogErrorsTo(logger logr.Logger) {
	stdlog.SetFlags(0)
	stdlog.SetOutput(slog.NewLogLogger(logr.ToSlogHandler(logger), slog.LevelInfo).Writer())
}

// middlewareServer wraps each handler in the limits and, if it is a hook, in the check of the client's certificate.
type middlewareServer struct {
	webhook.Server
	limits               limits
	hooksNeedCertificate bool
}

func (s *middlewareServer) Register(path string, handler http.Handler) {
	isHook := strings.HasPrefix(path, "/"+runtimehooksv1.GroupVersion.Group+"/")
	if isHook && s.hooksNeedCertificate {
		handler = requireCertificate(handler)
	}
	s.Server.Register(path, s.limits.enforce(handler))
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
