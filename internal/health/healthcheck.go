package health

import (
	"cmp"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// CheckOf returns the health check that Cluster API gives an entry. Any field of the entry's hides all of its class's.
func CheckOf(own clusterv1.MachineDeploymentTopologyHealthCheck, class *clusterv1.MachineDeploymentClass) clusterv1.MachineDeploymentTopologyHealthCheck {
	given := class.HealthCheck.DeepCopy()
	check := *own.DeepCopy()
	if !own.IsDefined() {
		check.Checks = clusterv1.MachineDeploymentTopologyHealthCheckChecks(given.Checks)
		check.Remediation.TriggerIf = clusterv1.MachineDeploymentTopologyHealthCheckRemediationTriggerIf(given.Remediation.TriggerIf)
		check.Remediation.TemplateRef = given.Remediation.TemplateRef
	}
	check.Remediation.MaxInFlight = cmp.Or(check.Remediation.MaxInFlight, given.Remediation.MaxInFlight)
	return check
}

// IsEnabled reports whether Cluster API makes a MachineHealthCheck for such a health check.
func IsEnabled(check clusterv1.MachineDeploymentTopologyHealthCheck) bool {
	return check.IsDefined() && ptr.Deref(check.Enabled, true)
}

// LimitsOf counts a health check's limits for a pool of this size, rounding as Cluster API does.
func LimitsOf(check clusterv1.MachineDeploymentTopologyHealthCheck, size int32) Limits {
	scaled := func(limit *intstr.IntOrString, roundUp bool) int32 {
		if !IsEnabled(check) || limit == nil || limit.StrVal == "100%" {
			return unlimited
		}
		n, err := intstr.GetScaledValueFromIntOrPercent(limit, int(size), roundUp)
		if err != nil {
			return unlimited // the entry keeps it, and Cluster API refuses that
		}
		return int32(min(n, unlimited))
	}
	trigger := check.Remediation.TriggerIf
	l := Limits{mostUnhealthy: scaled(trigger.UnhealthyLessThanOrEqualTo, false), mostInFlight: scaled(check.Remediation.MaxInFlight, true)}
	var least, most int32
	if _, err := fmt.Sscanf(trigger.UnhealthyInRange, "[%d-%d]", &least, &most); err == nil && least <= most && IsEnabled(check) {
		l.leastUnhealthy, l.mostUnhealthy = least, most
	}
	return l
}

// ForEntry returns the health check of each entry of a pool of this size. It has the pool's limits as numbers, which no single domain
// may exceed either, so they still count for something while faultline is down. A check that needs no change stays with its class.
func ForEntry(own clusterv1.MachineDeploymentTopologyHealthCheck, class *clusterv1.MachineDeploymentClass, size int32) clusterv1.MachineDeploymentTopologyHealthCheck {
	written := CheckOf(own, class)
	check, l := written, LimitsOf(written, size)
	if l.mostUnhealthy != unlimited {
		check.Remediation.TriggerIf = clusterv1.MachineDeploymentTopologyHealthCheckRemediationTriggerIf{UnhealthyLessThanOrEqualTo: new(intstr.FromInt32(l.mostUnhealthy))}
	}
	if l.mostInFlight != unlimited {
		check.Remediation.MaxInFlight = new(intstr.FromInt32(l.mostInFlight))
	}
	if reflect.DeepEqual(check, written) {
		return own
	}
	return check
}
