// Package server is the HTTPS server that the hooks and the admission webhooks share.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/util/cert"
	"k8s.io/utils/ptr"
	runtimecatalog "sigs.k8s.io/cluster-api/api/runtime/catalog"
	runtimehooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	runtimeserver "sigs.k8s.io/cluster-api/exp/runtime/server"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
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
	// limits is nil but in tests.
	limits *limits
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
	s, err := runtimeserver.New(runtimeserver.Options{Catalog: catalog})
	if err != nil {
		return nil, err
	}
	o.TLS = tlsOptions
	s.Server = &guarded{Server: webhook.NewServer(webhook.Options{WebhookMux: http.NewServeMux()}), options: o, limits: ptr.Deref(o.limits, newLimits())}
	return s, nil
}

// guarded puts every handler behind the limits. It listens by itself, since controller-runtime's server takes any number of connections.
type guarded struct {
	// Server only routes.
	webhook.Server
	options   Options
	limits    limits
	listening atomic.Bool
}

// Start serves until ctx ends, and then lets the calls in flight finish.
func (g *guarded) Start(ctx context.Context) error {
	o := g.options
	certificate, err := certwatcher.New(filepath.Join(o.CertDir, cmp.Or(o.CertName, "tls.crt")), filepath.Join(o.CertDir, cmp.Or(o.KeyName, "tls.key")))
	if err != nil {
		return err
	}
	config := &tls.Config{GetCertificate: certificate.GetCertificate}
	for _, option := range o.TLS {
		option(config)
	}
	listener, err := tls.Listen("tcp", net.JoinHostPort(o.Host, strconv.Itoa(o.Port)), config)
	if err != nil {
		return err
	}
	logger := log.Log.WithName("server")
	s := &http.Server{
		Handler: g.WebhookMux(), MaxHeaderBytes: maxHeaderBytes, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout,
		ConnState: newConnections(g.limits.connections).track,
		// A structured log quotes what a caller has sent.
		ErrorLog: slog.NewLogLogger(logr.ToSlogHandler(logger), slog.LevelInfo),
	}
	logger.Info("Serving hooks and webhooks", "host", o.Host, "port", o.Port)
	g.listening.Store(true)
	defer g.listening.Store(false)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return certificate.Start(ctx) })
	group.Go(func() error {
		<-ctx.Done()
		return s.Shutdown(context.WithoutCancel(ctx)) // each call has a deadline of its own
	})
	group.Go(func() error {
		if err := s.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	return group.Wait()
}

func (g *guarded) StartedChecker() healthz.Checker {
	return func(*http.Request) error {
		if !g.listening.Load() {
			return errors.New("the server is not listening")
		}
		return nil
	}
}

func (g *guarded) Register(path string, handler http.Handler) {
	if g.options.ClientCAFile != "" && strings.HasPrefix(path, "/"+runtimehooksv1.GroupVersion.Group+"/") {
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
