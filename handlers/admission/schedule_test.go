package admission_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	authorizationv1 "k8s.io/api/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/capi-faultline/faultline/handlers/internal/admissiontest"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

func withRollout(rollout string) fixture.Cluster {
	return fixture.Cluster{Placement: "failureDomains: [{name: a}, {name: b}, {name: c}], workerPools: [{name: p, class: worker, replicas: 3}], rollout: {" + rollout + "}"}
}

func TestAScheduleThatCannotWorkIsRefused(t *testing.T) {
	for rollout, want := range map[string]string{
		`windows: [{schedule: "0 0 30 2 *", duration: 1h}]`:                               `windows\[0\].schedule: .* this day never comes`,
		`windows: [{schedule: "0 1 * *", duration: 1h}]`:                                  `windows\[0\].schedule: .* write the minute, hour, day, month and weekday`,
		`windows: [{schedule: "@every 1h", duration: 1h}]`:                                `windows\[0\].schedule: .* this names no time of day`,
		`windows: [{schedule: "TZ=UTC", duration: 1h}]`:                                   `windows\[0\].schedule: .* give the time zone in the field timeZone`,
		`windows: [{schedule: "@daily", duration: 1d}]`:                                   `windows\[0\].duration: .* use hours and minutes`,
		`windows: [{schedule: "@daily", duration: 1h, timeZone: Europe/Berlim}]`:          `windows\[0\].timeZone: .* no time zone has this name`,
		`windows: [{schedule: "@daily", duration: 1h, timeZone: Local}]`:                  `windows\[0\].timeZone: .* no time zone has this name`,
		`freezes: [{from: "2027-12-20", until: "2028-01-03T00:00:00Z"}]`:                  `freezes\[0\].from: .* write a date, a time and its offset`,
		`freezes: [{from: "2028-01-03T00:00:00Z", until: "2027-12-20T00:00:00Z"}]`:        `freezes\[0\].until: .* would end before it starts`,
		`after: {selector: {matchExpressions: [{key: env, operator: In}]}}`:               `after.selector: .* write a label selector`,
		`after: {selector: {matchLabels: {env: staging}}, namespaces: [Not_A_Namespace]}`: `after.namespaces\[0\]: .* no namespace can have this name`,
	} {
		admitted, response := admissiontest.New(t, fixture.Class("Dev", "")).Try(withRollout(rollout).Object())
		assert.Nil(t, admitted, rollout)
		assert.Regexp(t, want+".*InvalidSchedule", response.Result.Message)
	}
	admissiontest.New(t, fixture.Class("Dev", "")).Apply(withRollout(`windows: [{schedule: "0 0 29 2 *", duration: 1h, timeZone: Asia/Kolkata}]`))
}

func TestAFreezeRefusesANewControlPlaneClass(t *testing.T) {
	until := time.Now().Add(time.Hour).UTC().Format(time.RFC3339)
	w := admissiontest.New(t, fixture.Class("Dev", "{default: small, classes: [{name: small}, {name: large}]}"))
	frozen := withRollout(fmt.Sprintf(`freezes: [{from: "2020-01-01T00:00:00Z", until: %q}]`, until))
	w.Apply(frozen)
	frozen.Variables = "{name: controlPlaneClass, value: large}"
	admitted, response := w.Try(frozen.Object())
	assert.Nil(t, admitted)
	assert.Contains(t, response.Result.Message, "a new control-plane class rolls the control plane at once, and a freeze lasts until "+until)
}

func TestStagingInAnotherNamespaceNeedsTheRightToListIt(t *testing.T) {
	w := admissiontest.New(t, fixture.Class("Dev", ""))
	w.Client = interceptor.NewClient(w.Client, interceptor.Funcs{Create: func(_ context.Context, _ client.WithWatch, o client.Object, _ ...client.CreateOption) error {
		review := o.(*authorizationv1.SubjectAccessReview)
		asked := review.Spec.ResourceAttributes
		review.Status.Allowed = strings.Join([]string{review.Spec.User, asked.Verb, asked.Resource, asked.Namespace}, " ") == "admin list clusters staging"
		return nil
	}})
	isAdmitted := func(after string) bool {
		admitted, response := w.Try(withRollout("after: {" + after + "}").Object())
		assert.Equal(t, admitted == nil, strings.Contains(response.Result.Message, "tenant may not list the Clusters of this namespace"), response.Result.Message)
		return admitted != nil
	}
	const elsewhere = "selector: {matchLabels: {env: staging}}, namespaces: [staging]"
	w.User = "tenant"
	assert.True(t, isAdmitted("selector: {matchLabels: {env: staging}}"))
	assert.False(t, isAdmitted(elsewhere))

	w.User = "admin"
	w.Apply(withRollout("after: {" + elsewhere + "}"))
	w.User = "tenant"
	assert.True(t, isAdmitted(elsewhere+", soakSeconds: 60"), "the selection is the stored one")
	assert.False(t, isAdmitted("selector: {}, namespaces: [staging]"))
}
