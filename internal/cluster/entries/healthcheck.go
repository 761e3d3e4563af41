package entries

import (
	"cmp"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/engine/health"
)

// HealthCheck is an entry's healthCheck.
type HealthCheck = clusterv1.MachineDeploymentTopologyHealthCheck

// HealthCheckOf returns the health check that Cluster API gives an entry. Any field of the entry's hides all of its class's.
func HealthCheckOf(own HealthCheck, class *clusterv1.MachineDeploymentClass) HealthCheck {
	given, check := class.HealthCheck.DeepCopy(), *own.DeepCopy()
	if !own.IsDefined() {
		check.Checks = clusterv1.MachineDeploymentTopologyHealthCheckChecks(given.Checks)
		check.Remediation.TriggerIf = clusterv1.MachineDeploymentTopologyHealthCheckRemediationTriggerIf(given.Remediation.TriggerIf)
		check.Remediation.TemplateRef = given.Remediation.TemplateRef
	}
	check.Remediation.MaxInFlight = cmp.Or(check.Remediation.MaxInFlight, given.Remediation.MaxInFlight)
	return check
}

// IsEnabled reports whether Cluster API creates a MachineHealthCheck for such a health check.
func IsEnabled(check HealthCheck) bool { return check.IsDefined() && ptr.Deref(check.Enabled, true) }

// LimitsOf counts a health check's limits for a pool of this size, rounding as Cluster API does.
func LimitsOf(check HealthCheck, size int32) health.Limits {
	limits := health.Limits{MaxUnhealthy: health.Unlimited, MaxInFlight: health.Unlimited}
	if !IsEnabled(check) {
		return limits
	}
	count := func(limit *intstr.IntOrString, roundUp bool) int32 {
		if limit != nil && limit.StrVal == "100%" {
			return health.Unlimited
		}
		return scaled(limit, size, roundUp, health.Unlimited)
	}
	trigger := check.Remediation.TriggerIf
	limits.MaxUnhealthy, limits.MaxInFlight = count(trigger.UnhealthyLessThanOrEqualTo, false), count(check.Remediation.MaxInFlight, true)
	var least, most int32
	if _, err := fmt.Sscanf(trigger.UnhealthyInRange, "[%d-%d]", &least, &most); err == nil && least <= most {
		limits.MinUnhealthy, limits.MaxUnhealthy = least, most
	}
	return limits
}

// HealthCheckForPool returns the health check of each entry of a pool of this size. It has the pool's limits as numbers, which no single domain
// may exceed either, so they still count for something while faultline is down. A check that needs no change stays with its class.
func HealthCheckForPool(own HealthCheck, class *clusterv1.MachineDeploymentClass, size int32) HealthCheck {
	written := HealthCheckOf(own, class)
	check, limits := written, LimitsOf(written, size)
	if limits.MaxUnhealthy != health.Unlimited {
		check.Remediation.TriggerIf = clusterv1.MachineDeploymentTopologyHealthCheckRemediationTriggerIf{
			UnhealthyLessThanOrEqualTo: new(intstr.FromInt32(limits.MaxUnhealthy)),
		}
	}
	if limits.MaxInFlight != health.Unlimited {
		check.Remediation.MaxInFlight = new(intstr.FromInt32(limits.MaxInFlight))
	}
	if reflect.DeepEqual(check, written) {
		return own
	}
	return check
}
