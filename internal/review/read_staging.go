package review

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/rollout"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/placement"
)

// Staging is what has been found of the Clusters that go first.
type Staging struct {
	*placement.Staging
	// Obstacle is empty once they all have passed. Clusters are those that it is about.
	Obstacle Obstacle
	Clusters []client.ObjectKey
	// Soaked is when their soak ends.
	Soaked time.Time
	// Read lists all the Clusters on which this rests.
	Read []client.ObjectKey
	// Unasked are the ones that must be asked whether they have seen the change, which may be done from AskAt on.
	Unasked []*clusterv1.Cluster
	AskAt   time.Time
	// AwaitsControlPlane says that one lacks only the status of its control plane, whose kind may not be watched.
	AwaitsControlPlane bool
	Err                error
}

// Obstacle is why the Clusters that go first have not passed.
type Obstacle string

// The obstacles, gravest first.
const (
	Unreadable   Obstacle = "Unreadable"
	NoneSelected Obstacle = "NoneSelected"
	Cycle        Obstacle = "Cycle"
	LowerVersion Obstacle = "LowerVersion"
	Unsteady     Obstacle = "Unsteady"
	Soaking      Obstacle = "Soaking"
	Unseen       Obstacle = "Unseen"
)

// askDelay lets all the Clusters that follow one edit note it first, so that one write asks for them all.
const askDelay = 10 * time.Second

// decideStaging reads the Clusters that go first while a change waits for its turns, and remembers when that change was first seen.
func (c *change) decideStaging(ctx context.Context, list []rollout.Entry) rollout.Staging {
	staging, _ := placement.StagingOf(c.next.Layout.Rollout.After, c.object.Namespace)
	switch {
	case staging == nil || c.Planned:
		marks.Set(c.object, marks.Change, "")
		return rollout.Staging{}
	case c.Mode != Advance || c.isHalted():
		return rollout.Staging{Applies: true, Holds: true}
	}
	pending, _ := marks.ReadJSON[cluster.Change](c.old.Cluster.Annotations, marks.Change)
	switch digest := rollout.Change(list, func(e rollout.Entry) bool { return !c.next.Layout.IsEvacuated(e.Domain) }); {
	case digest == "" || cluster.TurnOf(c.old.Cluster).Stage == rollout.Rolling:
		marks.Set(c.object, marks.Change, "")
		return rollout.Staging{Applies: true, Holds: true}
	case digest != pending.Digest:
		pending = cluster.Change{Digest: digest, Since: c.Now.UTC().Truncate(time.Second)}
	}
	marks.Set(c.object, marks.Change, marks.JSON(pending))

	found := &Staging{Staging: staging, AskAt: pending.Since.Add(askDelay)}
	if found.Err = c.readStaging(ctx, found, pending); found.Err != nil {
		found.Obstacle, c.out.ReadFailed = Unreadable, true
	}
	c.out.Staging = found
	return rollout.Staging{Applies: true, Holds: found.Obstacle != "", Soaked: found.Soaked}
}

func (c *change) readStaging(ctx context.Context, found *Staging, pending cluster.Change) error {
	selected, err := c.reader.Selected(ctx, found.Staging)
	if len(selected) == 0 {
		found.Obstacle = NoneSelected
		return err
	}
	read := sets.New[client.ObjectKey]()
	cycle, err := c.findCycle(ctx, selected, read)
	if found.Read = read.UnsortedList(); len(cycle) > 0 || err != nil {
		found.Obstacle, found.Clusters = Cycle, cycle
		return err
	}
	blocked := map[Obstacle][]client.ObjectKey{}
	for i := range selected {
		obstacle, err := c.judgeStaging(ctx, &selected[i], found, pending)
		if err != nil {
			return err
		}
		blocked[obstacle] = append(blocked[obstacle], client.ObjectKeyFromObject(&selected[i]))
	}
	for _, obstacle := range []Obstacle{LowerVersion, Unsteady, Soaking, Unseen} {
		if len(blocked[obstacle]) > 0 {
			found.Obstacle, found.Clusters = obstacle, blocked[obstacle]
			break
		}
	}
	return nil
}

// judgeStaging reads a Cluster's objects after the Cluster, so that they have all that Cluster API has done for the generation that it has seen.
func (c *change) judgeStaging(ctx context.Context, object *clusterv1.Cluster, found *Staging, pending cluster.Change) (Obstacle, error) {
	if cluster.HasLowerVersion(object, c.object) {
		return LowerVersion, nil
	}
	r := c.reader.In(object.Namespace)
	controlPlane, err := r.ControlPlane(ctx, object)
	if err != nil {
		return "", err
	}
	objects, err := r.Inventory(ctx, object)
	since := cluster.SteadySince(object, cluster.NewLive(object, objects, c.Now, c.StuckAfter))
	if since.IsZero() || err != nil {
		return Unsteady, err
	}
	if c := controlPlane; c != nil && (!c.Observed || c.RollingOut || c.UpToDate != c.Replicas) {
		found.AwaitsControlPlane = true
		return Unsteady, nil
	}
	found.Soaked = engine.Later(found.Soaked, since.Add(found.Soak))
	switch {
	case c.Now.Before(since.Add(found.Soak)):
		return Soaking, nil
	case !object.Spec.Topology.IsDefined():
		return "", nil
	case !cluster.AskedAt(object).After(pending.Since):
		found.Unasked = append(found.Unasked, object)
		return Unseen, nil
	case !cluster.IsSeen(object):
		return Unseen, nil
	}
	return "", nil
}

// findCycle returns a chain of Clusters that begins among these, in which each waits for the next, and which ends with the one under review.
func (c *change) findCycle(ctx context.Context, selected []clusterv1.Cluster, visited sets.Set[client.ObjectKey]) ([]client.ObjectKey, error) {
	for i := range selected {
		key := client.ObjectKeyFromObject(&selected[i])
		if key == client.ObjectKeyFromObject(c.object) {
			return []client.ObjectKey{key}, nil
		}
		staging := cluster.StagingOf(&selected[i])
		if isKnown := visited.Has(key); isKnown || staging == nil {
			visited.Insert(key)
			continue
		}
		visited.Insert(key)
		earlier, err := c.reader.Selected(ctx, staging)
		if err != nil {
			return nil, err
		}
		if rest, err := c.findCycle(ctx, earlier, visited); len(rest) > 0 || err != nil {
			return slices.Insert(rest, 0, key), err
		}
	}
	return nil, nil
}

// ToAsk returns the Clusters that go first and are now to be asked. That waits until nothing else holds the turn up, so that it is done once.
func (s Survey) ToAsk() []*clusterv1.Cluster {
	if !s.AwaitsStaging() || !s.IsStoredAsDecided() || s.Staging.Obstacle != Unseen || s.Now.Before(s.Staging.AskAt) || len(s.Rollout.Waits) > 1 {
		return nil
	}
	return s.Staging.Unasked
}

// AwaitsStaging reports whether a turn waits for the Clusters that go first, and those have been read.
func (o Outcome) AwaitsStaging() bool {
	return o.Staging != nil && o.Rollout != nil && slices.ContainsFunc(o.Rollout.Waits, func(w engine.Wait) bool { return w.For == engine.Staging })
}

// OnlyNotesChange reviews a write, and reports whether all that comes of it is the mark of a change that waits for other Clusters.
func OnlyNotesChange(ctx context.Context, r kube.Reader, req Request) (Outcome, bool) {
	if cluster.StagingOf(req.Cluster) == nil {
		return Outcome{}, false
	}
	o, err := Run(ctx, r, req)
	if err != nil || !o.AwaitsStaging() || len(o.Refusals) > 0 {
		return Outcome{}, false
	}
	noted := req.Cluster.DeepCopy()
	marks.Set(noted, marks.Change, o.Cluster.Annotations[marks.Change])
	return o, cluster.Differ(noted, req.Cluster) && !cluster.Differ(noted, o.Cluster)
}
