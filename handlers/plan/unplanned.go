package plan

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/handlers/plan/manifests"
)

// unplanned lists the edits between two sets of files that may take machines, and that no Cluster's plan shows.
func (e edit) unplanned() (gaps []manifests.Problem) {
	was, is := e.before.files, e.after.files
	used := sets.New[*classContents]()
	for _, key := range sortedKeys(is.Clusters) {
		now := is.Clusters[key]
		used.Insert(e.after.contents[now.Object.GetClassKey()])
		if earlier := was.Clusters[key]; earlier != nil && is.Listings(now.File) < was.Listings(earlier.File) {
			gaps = append(gaps, now.Problems("a kustomization no longer lists its file or its folder, so a tool that prunes may delete the Cluster")...)
		}
	}
	for _, key := range sortedKeys(is.Classes) {
		before, after := e.before.contents[key], e.after.contents[key]
		isEdited := before != nil && after != nil && !reflect.DeepEqual(before, after)
		if isEdited && !used.Has(after) {
			gaps = append(gaps, is.Classes[key].Problems("it or a template of it has changed, and no file has a Cluster that uses it; pass its Clusters with -f, or use --live")...)
		}
	}
	for _, title := range slices.Sorted(maps.Keys(was.Unmanaged)) {
		earlier, now := was.Unmanaged[title], is.Unmanaged[title]
		if now == nil || !reflect.DeepEqual(earlier.Object.Object["spec"], now.Object.Object["spec"]) {
			gaps = append(gaps, cmp.Or(now, earlier).Problems(outsideTopology)...)
		}
	}
	return slices.Concat(gaps, e.unusedTemplates(), is.ChangedInputs(was))
}

const outsideTopology = "it has changed or gone, and only the machines of a topology are planned"

// unusedTemplates lists those of Cluster API's that have changed, and that no ClusterClass names. Something else may make machines from them.
func (e edit) unusedTemplates() (gaps []manifests.Problem) {
	used := sets.New[manifests.TemplateKey]()
	for _, class := range e.after.files.Classes {
		for _, ref := range familyReferences(class.Object) {
			used.Insert(manifests.KeyOf(ref))
		}
	}
	for key, now := range e.after.files.Templates {
		earlier := e.before.files.Templates[key]
		if earlier != nil && !used.Has(key) && isClusterAPIs(key) && !reflect.DeepEqual(earlier.Object.Object["spec"], now.Object.Object["spec"]) {
			gaps = append(gaps, now.Problems("it has changed, and no ClusterClass in the files names it; pass what uses it with -f, or use --live")...)
		}
	}
	slices.SortFunc(gaps, func(a, b manifests.Problem) int { return cmp.Compare(a.String(), b.String()) })
	return gaps
}

func isClusterAPIs(key manifests.TemplateKey) bool {
	return strings.HasSuffix(key.Group, clusterv1.GroupVersion.Group)
}

// borrowedGaps names the ClusterClasses and templates that the earlier files lack. Each Cluster's plan does so too, but
// ChangedOnly leaves most of those out.
func (e edit) borrowedGaps(from string) []manifests.Problem {
	borrowed := sets.New[string]()
	for _, c := range e.before.files.Clusters {
		if class := e.before.classes[c.Object.GetClassKey()]; class != nil {
			borrowed.Insert(e.before.borrowedBy(class)...)
		}
	}
	if len(borrowed) == 0 {
		return nil
	}
	return []manifests.Problem{{File: from, Message: lacksEarlier(sets.List(borrowed))}}
}

func lacksEarlier(titles []string) string {
	return "--from lacks " + shortList(titles) + ", so an edit there is not seen; pass the earlier files too"
}
