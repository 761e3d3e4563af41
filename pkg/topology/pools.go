package topology

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/api/equality"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/suggest"
	"github.com/capi-faultline/faultline/pkg/api"
	"github.com/capi-faultline/faultline/pkg/placement"
)

// scaleFromZeroLabels tells the cluster autoscaler the labels of a node that does not exist yet.
const scaleFromZeroLabels = "capacity.cluster-autoscaler.kubernetes.io/labels"

func poolOf(e entry) string { return e.Metadata.Labels[api.PoolLabel] }

// expandPools replaces the generated entries with those that the pools call for. They follow the
// hand-written ones, in an order that does not depend on the manifest's.
func (c *change) expandPools() {
	var handWritten, sent, generated []entry
	for _, e := range c.entries() {
		if poolOf(e) == "" {
			handWritten = append(handWritten, e)
		} else {
			sent = append(sent, e)
		}
	}
	previous := byName(c.old.entries())
	if c.isNew() {
		previous = byName(sent)
	}

	if len(c.CheckPools())+len(c.checkPoolClasses()) > 0 {
		// Pools that are wrong move nothing.
		taken := byName(handWritten)
		for name, e := range byName(slices.Concat(sent, c.old.entries())) {
			if _, byHand := taken[name]; poolOf(e) != "" && !byHand {
				generated = append(generated, *e.DeepCopy())
			}
		}
	} else {
		c.recoverEntries(previous)
		desired := make([][]entry, len(c.WorkerPools))
		for i := range c.WorkerPools {
			desired[i] = c.expand(&c.WorkerPools[i], previous)
		}
		unwanted := c.unwanted(previous, byName(append(slices.Concat(desired...), handWritten...)))
		for i := range c.WorkerPools {
			p := &c.WorkerPools[i]
			generated = append(generated, c.move(p, desired[i], unwanted[p.Name], previous)...)
		}
		c.refuseEdits(sent, byName(generated))
	}
	slices.SortFunc(generated, func(a, b entry) int { return cmp.Compare(a.Name, b.Name) })
	c.Cluster.Spec.Topology.Workers.MachineDeployments = append(handWritten, generated...)
}

// byName indexes entries. Of two with one name, the later wins.
func byName(entries []entry) map[string]entry {
	named := make(map[string]entry, len(entries))
	for _, e := range entries {
		named[e.Name] = e
	}
	return named
}

// expand returns a pool's entries, one for each domain.
func (c *change) expand(p *api.WorkerPool, previous map[string]entry) []entry {
	domains := c.PoolDomains(p)
	entries, current := make([]entry, len(domains)), map[string]int32{}
	for i, domain := range domains {
		entries[i] = newEntry(p, domain)
		before, existed := previous[entries[i].Name]
		current[domain] = c.size(before)
		if existed && c.onlyDefaulted(p, before) {
			entries[i].Variables = *before.Variables.DeepCopy()
		}
	}

	// The namespace is left out, so that a manifest without one can be planned.
	seed := c.Cluster.Name + "/" + p.Name
	switch {
	case p.Autoscaling != nil:
		// Both bounds follow one order, so no domain's minimum exceeds its maximum.
		least, most := placement.Split(p.Autoscaling.Min, domains, seed, nil), placement.Split(p.Autoscaling.Max, domains, seed, nil)
		for i, name := range domains {
			meta := &entries[i].Metadata
			setBounds(meta, least[name], most[name])
			if domain := c.Domain(name); domain != nil && len(domain.NodeLabels) > 0 {
				annotate(meta, scaleFromZeroLabels, placement.JoinLabels(meta.Annotations[scaleFromZeroLabels], domain.NodeLabels))
			}
		}
	case p.Replicas != nil:
		shares := placement.Split(*p.Replicas, domains, seed, current)
		for i, domain := range domains {
			entries[i].Replicas = new(shares[domain])
		}
	default:
		for i := range entries {
			entries[i].Replicas = new(*p.ReplicasPerDomain)
		}
	}
	return entries
}

func newEntry(p *api.WorkerPool, domain string) entry {
	e := *p.MachineDeployment.DeepCopy()
	e.Name, e.Class, e.FailureDomain = placement.EntryName(p.Name, domain), p.Class, domain
	label(&e.Metadata, api.PoolLabel, p.Name)
	annotate(&e.Metadata, api.DomainAnnotation, domain)
	annotate(&e.Metadata, api.DomainFromAnnotation, api.FromPool)
	return e
}

func setBounds(meta *clusterv1.ObjectMeta, least, most int32) {
	annotate(meta, clusterv1.AutoscalerMinSizeAnnotation, fmt.Sprint(least))
	annotate(meta, clusterv1.AutoscalerMaxSizeAnnotation, fmt.Sprint(most))
}

// Bounds returns the fewest and the most machines that an entry allows.
func Bounds(e clusterv1.MachineDeploymentTopology) (least, most int32) {
	if e.Replicas != nil {
		return *e.Replicas, *e.Replicas
	}
	read := func(key string) int32 {
		n, _ := strconv.ParseInt(e.Metadata.Annotations[key], 10, 32) // Cluster API refuses one that is no number
		return int32(n)
	}
	return read(clusterv1.AutoscalerMinSizeAnnotation), read(clusterv1.AutoscalerMaxSizeAnnotation)
}

func floor(e entry) int32 {
	least, _ := Bounds(e)
	return least
}

// size is the number of machines that an entry asks for. Under the autoscaler only its MachineDeployment knows.
func (c *change) size(e entry) int32 {
	if md := c.deployments[e.Name]; e.Replicas == nil && md != nil {
		return ptr.Deref(md.Spec.Replicas, 0)
	}
	return ptr.Deref(e.Replicas, 0)
}

// onlyDefaulted reports whether a stored entry's overrides are still the pool's, but for the defaults
// that Cluster API added. They are then kept: with today's defaults they might replace machines.
func (c *change) onlyDefaulted(p *api.WorkerPool, stored entry) bool {
	wanted, old := p.MachineDeployment.Variables.Overrides, c.old.Pool(p.Name)
	if len(wanted) == 0 || old == nil || !reflect.DeepEqual(old.MachineDeployment.Variables.Overrides, wanted) {
		return false
	}
	return slices.EqualFunc(wanted, stored.Variables.Overrides, func(want, have clusterv1.ClusterVariable) bool {
		if want.Name != have.Name || bytes.Equal(want.Value.Raw, have.Value.Raw) {
			return want.Name == have.Name
		}
		var part, whole any
		return errors.Join(utiljson.Unmarshal(want.Value.Raw, &part), utiljson.Unmarshal(have.Value.Raw, &whole)) == nil &&
			equality.Semantic.DeepDerivative(part, whole)
	})
}

func (t *Topology) checkPoolClasses() field.ErrorList {
	var (
		errs  field.ErrorList
		known []string
	)
	for _, class := range t.ClusterClass.Spec.Workers.MachineDeployments {
		known = append(known, class.Class)
	}
	for _, p := range t.WorkerPools {
		if !slices.Contains(known, p.Class) {
			errs = append(errs, refusal.UnknownClass.Invalid(placement.PoolPath(p.Name).Child("class"), p.Class,
				"not a MachineDeployment class of the ClusterClass; %s", suggest.OneOf(p.Class, known)))
		}
	}
	return errs
}
