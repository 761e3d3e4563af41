package placement

import (
	"cmp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // the image has no time zones of its own

	"github.com/robfig/cron/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/engine/schedule"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// AfterPath is where a Cluster selects those that go first.
var AfterPath = rolloutPath.Child("after")

// Schedule reads the windows and the freezes.
func (l *Layout) Schedule() (s schedule.Schedule, errs field.ErrorList) {
	for i, declared := range l.Rollout.Windows {
		w, wrong := readWindow(declared, rolloutPath.Child("windows").Index(i))
		if errs = append(errs, wrong...); len(wrong) == 0 {
			s.Windows = append(s.Windows, w)
		}
	}
	for i, declared := range l.Rollout.Freezes {
		f, wrong := readFreeze(declared, rolloutPath.Child("freezes").Index(i))
		if errs = append(errs, wrong...); len(wrong) == 0 {
			s.Freezes = append(s.Freezes, f)
		}
	}
	return s, errs
}

// leapYear is a time from which every schedule that ever fires does so within the five years that the library searches.
var leapYear = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

func readWindow(w api.RolloutWindow, path *field.Path) (read schedule.Window, errs field.ErrorList) {
	refuse := func(name, value, format string, args ...any) {
		errs = append(errs, refusal.InvalidSchedule.Invalid(path.Child(name), value, format, args...))
	}
	duration, err := time.ParseDuration(w.Duration)
	if err != nil || duration < time.Minute || duration > 366*24*time.Hour {
		refuse("duration", w.Duration, "use hours and minutes, such as 4h or 1h30m, from a minute up to a year")
	}
	zone, err := time.LoadLocation(w.TimeZone)
	if err != nil || zone == time.Local {
		refuse("timeZone", w.TimeZone, "no time zone has this name; use one such as Europe/Berlin, or leave it out for UTC")
	}
	if strings.Contains(w.Schedule, "TZ") {
		refuse("schedule", w.Schedule, "give the time zone in the field timeZone")
		return read, errs
	}
	parsed, err := cron.ParseStandard(strings.TrimSpace(w.Schedule))
	starts, isFixed := parsed.(*cron.SpecSchedule)
	switch {
	case err != nil:
		refuse("schedule", w.Schedule, "%v; write the minute, hour, day, month and weekday, as in \"0 1 * * 1-4\"", err)
	case !isFixed:
		refuse("schedule", w.Schedule, "this names no time of day; write one such as \"0 1 * * 1-4\"")
	case starts.Next(leapYear).IsZero():
		refuse("schedule", w.Schedule, "this day never comes, so the window would never open; correct the day or the month")
	default:
		starts.Location = zone
	}
	return schedule.Window{Starts: starts, Duration: duration}, errs
}

func readFreeze(f api.RolloutFreeze, path *field.Path) (read schedule.Freeze, errs field.ErrorList) {
	parse := func(name, value string) time.Time {
		t, err := time.Parse(time.RFC3339, value)
		if err != nil {
			errs = append(errs, refusal.InvalidSchedule.Invalid(path.Child(name), value, `write a date, a time and its offset, as in "2027-12-20T00:00:00Z" or "2027-12-20T00:00:00+01:00"`))
		}
		return t
	}
	read = schedule.Freeze{From: parse("from", f.From), Until: parse("until", f.Until)}
	if len(errs) == 0 && !read.Until.After(read.From) {
		errs = append(errs, refusal.InvalidSchedule.Invalid(path.Child("until"), f.Until, "the freeze would end before it starts; give a time after from"))
	}
	return read, errs
}

// Staging selects the Clusters that get a change first.
type Staging struct {
	Selector   labels.Selector
	Namespaces []string
	Soak       time.Duration
}

// StagingOf reads rollout.after, for a Cluster in this namespace. It returns nil if that is not set, and one that selects nothing if it is wrong.
func StagingOf(after *api.RolloutAfter, namespace string) (*Staging, field.ErrorList) {
	if after == nil {
		return nil, nil
	}
	var errs field.ErrorList
	for i, name := range after.Namespaces {
		if len(validation.IsDNS1123Label(name)) > 0 {
			errs = append(errs, refusal.InvalidSchedule.Invalid(AfterPath.Child("namespaces").Index(i), name, "no namespace can have this name; correct it"))
		}
	}
	declared := &metav1.LabelSelector{MatchLabels: after.Selector.MatchLabels}
	for _, r := range after.Selector.MatchExpressions {
		declared.MatchExpressions = append(declared.MatchExpressions, metav1.LabelSelectorRequirement{Key: r.Key, Operator: metav1.LabelSelectorOperator(r.Operator), Values: r.Values})
	}
	selector, err := metav1.LabelSelectorAsSelector(declared)
	if err != nil {
		errs = append(errs, refusal.InvalidSchedule.Forbidden(AfterPath.Child("selector"), "%v; write a label selector, such as {matchLabels: {env: staging}}", err))
	}
	if len(errs) > 0 {
		return &Staging{Selector: labels.Nothing()}, errs
	}
	s := &Staging{Selector: selector, Namespaces: []string{namespace}, Soak: time.Duration(after.SoakSeconds) * time.Second}
	if len(after.Namespaces) > 0 {
		s.Namespaces = slices.Compact(slices.Sorted(slices.Values(after.Namespaces)))
	}
	return s, nil
}

// Selects reports whether a Cluster is one of them.
func (s *Staging) Selects(object metav1.Object) bool {
	return slices.Contains(s.Namespaces, object.GetNamespace()) && s.Selector.Matches(labels.Set(object.GetLabels()))
}

func (s *Staging) String() string {
	return cmp.Or(s.Selector.String(), "any labels") + " in " + words.List(s.Namespaces)
}

// HasTiming reports whether the user has said when, or after which Clusters, a change is to come.
func (l *Layout) HasTiming() bool {
	return len(l.Rollout.Windows)+len(l.Rollout.Freezes) > 0 || l.Rollout.After != nil
}

func (l *Layout) checkTiming() field.ErrorList {
	_, ofSchedule := l.Schedule()
	_, ofStaging := StagingOf(l.Rollout.After, "")
	return append(ofSchedule, ofStaging...)
}

// warnTiming names the pools that Cluster API rolls whenever a change comes.
func (l *Layout) warnTiming() []string {
	var atOnce []string
	for i := range l.WorkerPools {
		if p := &l.WorkerPools[i]; l.HasTiming() && !l.TakesTurns(p) {
			atOnce = append(atOnce, p.Name)
		}
	}
	if len(atOnce) == 0 {
		return nil
	}
	return []string{"pools with the strategy AllAtOnce roll as soon as a change comes, whatever rollout's windows, freezes and after say: " + words.List(atOnce)}
}
