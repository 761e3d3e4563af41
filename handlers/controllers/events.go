package controllers

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/status"
)

// +kubebuilder:rbac:groups="",resources=events,verbs=create;patch

// announcer writes an Event when something becomes true of an object, and not again while it stays so.
type announcer struct {
	recorder  record.EventRecorder
	announced *lru.Cache
}

func newAnnouncer(recorder record.EventRecorder) announcer {
	return announcer{recorder: recorder, announced: lru.New(20000)}
}

// announce takes all that is now true of an object.
func (a announcer) announce(o client.Object, notes []status.Note) {
	cached, _ := a.announced.Get(o.GetUID())
	before, _ := cached.([]status.Note)
	for _, note := range notes {
		kind := corev1.EventTypeNormal
		if note.Warning {
			kind = corev1.EventTypeWarning
		}
		if !slices.Contains(before, note) {
			a.recorder.Event(o, kind, string(note.Reason), note.String())
		}
	}
	a.announced.Add(o.GetUID(), notes)
}
