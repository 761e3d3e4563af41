package patches

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
)

var hetzner = provider{
	// The provider's source was read at 1c4fe74.
	manual: manual{"Hetzner", "hetzner", "controlPlaneRegions", "Its v1beta1 CRDs"},
	machines: map[string]machine{
		"HCloudMachineTemplate":           {publishesCapacity: true, zoneLabels: []string{corev1.LabelTopologyRegion, "csi.hetzner.cloud/location"}},
		"HetznerBareMetalMachineTemplate": {placedBy: []string{"hostSelector"}},
	},
	// The load balancer's region and the network are immutable, so they never follow this list.
	patchCluster:    setNamesAt("controlPlaneRegions"),
	listedDomains:   namesAt("controlPlaneRegions"),
	check:           checkHetzner,
	validateCluster: validateHetznerCluster,
	quirks:          ProviderQuirks{ZonalEndpoint: "Hetzner's load balancer lies in one region, so the API server is out of reach without that region"},
}

// networkZones holds each region's network zone. A cluster stays in one.
var networkZones = map[string]string{
	"fsn1": "eu-central", "nbg1": "eu-central", "hel1": "eu-central",
	"ash": "us-east", "hil": "us-west", "sin": "ap-southeast",
}

// hetznerRegions returns the regions that the Cluster names, each with the path of a field that names it.
func hetznerRegions(l *placement.Layout) map[string]*field.Path {
	regions := map[string]*field.Path{}
	for _, name := range l.DomainNames() {
		regions[name] = placement.DomainPath(name).Child("name")
	}
	if len(regions) > 0 || !l.Active() {
		return regions
	}
	for _, w := range slices.Backward(l.Workers) {
		if w.Domain != "" {
			regions[w.Domain] = placement.WorkerPath(w.Name).Child("failureDomain")
		}
	}
	return regions
}

func checkHetzner(l *placement.Layout) (warnings []string, errs field.ErrorList) {
	regions := hetznerRegions(l)
	byZone := map[string][]string{}
	for _, region := range slices.Sorted(maps.Keys(regions)) {
		if zone, known := networkZones[region]; known {
			byZone[zone] = append(byZone[zone], region)
		} else {
			errs = append(errs, refusal.HetznerRegion.Invalid(regions[region], region,
				"not a Hetzner region; %s", words.OneOf(region, slices.Collect(maps.Keys(networkZones)))))
		}
	}
	// The zone with the most regions is taken to be the one that was meant.
	zones := slices.Sorted(maps.Keys(byZone))
	slices.SortStableFunc(zones, func(a, b string) int { return len(byZone[b]) - len(byZone[a]) })
	for _, zone := range zones[min(1, len(zones)):] {
		for _, region := range byZone[zone] {
			errs = append(errs, refusal.HetznerRegion.Invalid(regions[region], region,
				"in the network zone %s, while the cluster also uses %s (%s); keep to the regions of one zone",
				zone, zones[0], strings.Join(byZone[zones[0]], ", ")))
		}
	}
	if len(l.Evacuated) > 0 {
		warnings = append(warnings, "an evacuation cannot move Hetzner's load balancer; if the HetznerCluster's controlPlaneLoadBalancer.region is "+
			strings.Join(l.Evacuated, " or ")+", the API server's address goes down with that region")
	}
	return warnings, errs
}

// validateHetznerCluster refuses regions that the cluster's load balancer or network cannot reach.
func validateHetznerCluster(d document, l *placement.Layout) field.ErrorList {
	immutableZones := map[string]string{}
	if d.get("controlPlaneLoadBalancer", "enabled") != false {
		immutableZones["controlPlaneLoadBalancer.region"] = networkZones[d.text("controlPlaneLoadBalancer", "region")]
	}
	if d.get("hcloudNetwork", "enabled") == true {
		immutableZones["hcloudNetwork.networkZone"] = d.text("hcloudNetwork", "networkZone")
	}
	var errs field.ErrorList
	for region, path := range hetznerRegions(l) {
		for name, zone := range immutableZones {
			regionZone := networkZones[region]
			bothKnown := zone != "" && regionZone != ""
			if bothKnown && regionZone != zone {
				errs = append(errs, refusal.HetznerRegion.Invalid(path, region,
					"in the network zone %s, while the cluster's %s is in %s; use regions of that zone, or set that field to match before the cluster is created",
					regionZone, name, zone))
			}
		}
	}
	return errs
}
