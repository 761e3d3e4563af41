package local

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const serviceSuffix = "." + faultlineNamespace + ".svc"

// startProxy stands in for the cluster's DNS and network. As the HTTPS proxy of the API server and the managers, it
// connects the names of faultline's Services to its replicas, and nothing else. It returns the variable that names it.
func (p *pods) startProxy() (env string, err error) {
	address, err := p.cluster.listen(http.HandlerFunc(p.tunnel), (*http.Server).Serve)
	return "HTTPS_PROXY=http://" + address, err
}

func (p *pods) tunnel(w http.ResponseWriter, r *http.Request) {
	replica, err := p.dial(r.Context(), r.Host)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer func() { _ = replica.Close() }()
	caller, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer func() { _ = caller.Close() }()
	go func() {
		_, _ = io.Copy(replica, caller)
		_ = replica.Close()
	}()
	_, _ = io.Copy(caller, io.MultiReader(strings.NewReader("HTTP/1.1 200 OK\r\n\r\n"), replica))
}

// dial connects to one of a Service's endpoints.
func (p *pods) dial(ctx context.Context, address string) (net.Conn, error) {
	name, isService := strings.CutSuffix(address, serviceSuffix+":443")
	f := p.running.Load()
	if !isService || f == nil {
		return nil, fmt.Errorf("no Pod serves %s", address)
	}
	service := &corev1.Service{}
	if err := p.cluster.Client.Get(ctx, client.ObjectKey{Namespace: faultlineNamespace, Name: name}, service); err != nil {
		return nil, err
	}
	endpoints := slices.DeleteFunc(slices.Clone(f.replicas), func(r *replica) bool { return !r.serving() && !service.Spec.PublishNotReadyAddresses })
	if len(endpoints) == 0 {
		return nil, fmt.Errorf("the Service %s has no ready endpoint", name)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", f.inTurn(endpoints).webhooks.address())
}
