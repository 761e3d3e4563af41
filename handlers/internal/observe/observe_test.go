package observe

import (
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/klog/v2/textlogger"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capi-faultline/faultline/internal/refusal"
)

func TestACallIsCountedAndLoggedWithoutItsValues(t *testing.T) {
	var logged strings.Builder
	ctx := log.IntoContext(t.Context(), funcr.New(func(_, line string) { logged.WriteString(line) }, funcr.Options{}))
	hook, path := t.Name(), field.NewPath("spec")
	calls.Reset()
	refusals.Reset()
	latency.Reset()

	Start(hook).End(ctx, nil)
	call := Start(hook)
	call.About("Cluster", "team", "prod")
	call.End(ctx, field.ErrorList{
		refusal.UndeclaredDomain.Invalid(path, "secret-1", "no"), refusal.UndeclaredDomain.Invalid(path, "secret-2", "no"), refusal.Duplicate.Forbidden(path, "secret-3"),
	})

	assert.Equal(t, 1.0, testutil.ToFloat64(calls.WithLabelValues(hook, "accepted")))
	assert.Equal(t, 1.0, testutil.ToFloat64(calls.WithLabelValues(hook, "refused")))
	assert.Equal(t, 1.0, testutil.ToFloat64(refusals.WithLabelValues(hook, "UndeclaredDomain")))
	assert.Equal(t, 2, testutil.CollectAndCount(refusals))
	assert.Equal(t, 1, testutil.CollectAndCount(latency))
	assert.Equal(t, `"level"=0 "msg"="Refused" "hook"="`+hook+`" "Cluster"={"name"="prod" "namespace"="team"} "reasons"=["Duplicate" "UndeclaredDomain"]`, logged.String())
}

func TestARequestCannotForgeALogLine(t *testing.T) {
	var out strings.Builder
	const forged = "a\" \nE0101 00:00:00.000000 1 x.go:1] \x1b[2J"
	call := Start("forged")
	call.About(forged, forged, forged)
	call.End(logr.NewContext(t.Context(), textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(&out)))), field.ErrorList{refusal.Duplicate.Forbidden(nil, "twice")})
	assert.Regexp(t, `^I[^\n\x1b]* [\w.:-]+="[\w.:/-]+" reasons=[^\n]*\n$`, out.String())
}
