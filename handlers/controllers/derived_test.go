package controllers_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/capi-faultline/faultline/handlers/controllers"
	"github.com/capi-faultline/faultline/handlers/internal/admissiontest"
	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

func TestATemplateThatTheRoleLacksIsNamedAndHoldsUpOnlyANewClass(t *testing.T) {
	base := fixture.Class("Dev", "{default: plain, classes: [{name: plain}, {name: own, machineInfrastructure: {templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AcmeMachineTemplate, name: t}}}]}")
	require.Empty(t, classes.Check(base))
	c := interceptor.NewClient(admissiontest.New(t, base).Client, interceptor.Funcs{Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, o client.Object, opts ...client.GetOption) error {
		if _, template := o.(*metav1.PartialObjectMetadata); template {
			return apierrors.NewForbidden(schema.GroupResource{}, key.Name, nil)
		}
		return c.Get(ctx, key, o, opts...)
	}})
	_, err := controllers.NewClassReconciler(c).Reconcile(t.Context(), base)
	assert.EqualError(t, err, "faultline's role does not reach the kind AcmeMachineTemplate; add {apiGroup: infrastructure.cluster.x-k8s.io, resource: acmemachinetemplates} to the chart's extraTemplates")

	settings, _ := classes.SettingsOf(base)
	earlier, _ := classes.Derive(base, *settings.Class("own"))
	require.NoError(t, c.Create(t.Context(), earlier))
	_, err = controllers.NewClassReconciler(c).Reconcile(t.Context(), base)
	assert.NoError(t, err)
}
