package controllers

import (
	"context"
	"reflect"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/workload"
)

// request is what the Cluster controller wants of a workload cluster. A part that is nil is to stay as it is.
type request struct {
	// cluster is the one that was surveyed.
	cluster  *clusterv1.Cluster
	question *workload.Question
	shift    *workload.Shift
}

// answerKeys are the marks that an answer changes or rests on.
var answerKeys = []string{marks.Turn, marks.Workloads, marks.Cordons}

func (r request) equal(other request) bool {
	sameMarks := !slices.ContainsFunc(answerKeys, func(key string) bool { return r.cluster.Annotations[key] != other.cluster.Annotations[key] })
	return sameMarks && r.cluster.UID == other.cluster.UID && reflect.DeepEqual(r.question, other.question) && reflect.DeepEqual(r.shift, other.shift)
}

// isIdle reports whether there is nothing to do, and nothing to clean up.
func (r request) isIdle() bool {
	asks := r.question != nil && !r.question.IsEmpty() || r.shift != nil && len(r.shift.Cordon) > 0
	return !asks && !hasAnswers(r.cluster)
}

// hasAnswers reports whether a Cluster has the mark of a question or of a shift.
func hasAnswers(object *clusterv1.Cluster) bool {
	return metav1.HasAnnotation(object.ObjectMeta, marks.Workloads) || metav1.HasAnnotation(object.ObjectMeta, marks.Cordons)
}

// requests hands each Cluster's latest request to the workload controller, so that the Cluster controller never waits for a
// workload cluster. It holds nothing for a Cluster at rest. The zero value is ready, and safe for concurrent use.
type requests struct {
	mu      sync.Mutex
	latest  map[client.ObjectKey]request
	enqueue func(reconcile.Request)
}

func (q *requests) put(r request) {
	key := client.ObjectKeyFromObject(r.cluster)
	if r.isIdle() {
		q.forget(key)
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.latest == nil {
		q.latest = map[client.ObjectKey]request{}
	}
	last, known := q.latest[key]
	q.latest[key] = r
	if isNews := !known || !last.equal(r); isNews && q.enqueue != nil {
		q.enqueue(reconcile.Request{NamespacedName: key})
	}
}

func (q *requests) get(key client.ObjectKey) (request, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	r, known := q.latest[key]
	return r, known
}

func (q *requests) forget(key client.ObjectKey) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.latest, key)
}

// Start makes the requests a source of the workload controller.
func (q *requests) Start(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.enqueue = queue.Add
	for key := range q.latest {
		queue.Add(reconcile.Request{NamespacedName: key})
	}
	return nil
}

// String names the source in the log.
func (q *requests) String() string { return "the Cluster controller's requests" }
