package admission_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/handlers/admission"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/pkg/classes"
	"github.com/capi-faultline/faultline/pkg/report"
	"github.com/capi-faultline/faultline/pkg/topology"
)

// A program that was written against the release goes through these names alone.
func TestTheReleasedInterfaceTellsOfAMove(t *testing.T) {
	w := dev(t)
	w.Apply(pool("replicas: 6"))
	w.Settle(nil)
	w.AddControlPlane("a b c")
	o, err := admission.Review(t.Context(), kube.Direct(w.Client), evacuated(pool("replicas: 6"), "a").Object(), w.Stored)
	require.NoError(t, err)
	assert.Equal(t, []topology.Move{{Pool: "p", Targets: map[string]int32{"b": 3, "c": 3}, Leaving: []string{"p-a"}}}, o.Moves)

	old, _ := topology.Read(w.Stored, o.ClusterClass)
	_, verdict := topology.Write{Cluster: evacuated(pool("replicas: 6"), "a").Object(), Family: classes.Family{Named: o.ClusterClass, Base: o.ClusterClass}, Old: old, Live: o.Live}.Prepare()
	assert.Equal(t, o.Moves, verdict.Moves)
	assert.Equal(t, o.Forecast, o.ControlPlaneSituation().Forecast(old))
	assert.Equal(t, "Moving: the control plane will be spread over b, c once Cluster API has made it\n", report.Lines(o.ControlPlaneSituation().Decide().Notes))

	assert.Equal(t, "the pool p keeps p-a until it has 3 in b, 3 in c available", o.Subject().Progress(time.Now())[0].String())
	assert.Contains(t, o.Subject().Status().Text("", report.Count.Live), "pool p          2/0             2/3   2/3\n")
}
