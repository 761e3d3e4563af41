package controllers_test

import (
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/internal/testing/model"
)

// play runs a script in the model, which checks the promises after each step. A line may also expect something:
//
//	entries: TEXT     the stored entries are exactly these
//	available: TEXT   so are the available Machines
//	refused: TEXT     the last write was refused with this; any other write must be accepted
//	warned: TEXT      the last write got this warning
//	status: TEXT      faultline status says this
//	settled: TEXT     and so does the PlacementSettled condition
//	not-status: TEXT  faultline status does not say this
//	machines: TEXT    the Machines that are not being deleted are exactly these
//	rolled: TEXT      the pools have lost machines to rollouts in these domains, in this order
//	starts: TEXT      exactly these turns have started, each as DOMAIN@MM-DDTHH:MM in UTC
//	wakes: N          the controller has asked to be called so often during the last idle
//	deleted: N        so many Machines have been deleted since the start
//	made: N           and so many made
//	cordoned: NAMES   exactly these Machines' Nodes are cordoned
//	ready: DOMAINS    the database's replicas are ready in exactly these
//	gone: NAMES       these Machines have been deleted; a name ends in the Machine's place among all that were made
func play(t *testing.T, script string) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := model.New(t.Context(), wiring)
		follow(t, w, script)
		require.NoError(t, w.Finish())
	})
}

func follow(t *testing.T, w *model.World, script string) {
	t.Helper()
	var (
		answer  model.Answer
		awaited bool
	)
	for line := range strings.Lines(strings.TrimSpace(script)) {
		line = strings.TrimSpace(line)
		kind, want, _ := strings.Cut(line, ": ")
		require.False(t, awaited && kind != "refused", answer.Refusal)
		switch awaited = false; kind {
		case "entries":
			require.Equal(t, want, w.Entries())
		case "available":
			require.Equal(t, want, w.Available())
		case "rolled":
			require.Equal(t, strings.Trim(want, "-"), w.Rolled())
		case "starts":
			require.Equal(t, strings.Trim(want, "-"), w.Starts())
		case "wakes":
			require.Equal(t, want, strconv.Itoa(w.Wakes()))
		case "refused":
			require.Contains(t, answer.Refusal, want)
		case "warned":
			require.Contains(t, strings.Join(answer.Warnings, "\n"), want)
		case "status":
			require.Contains(t, w.Status(), want)
		case "not-status":
			require.NotContains(t, w.Status(), want)
		case "machines":
			require.Equal(t, want, w.Machines())
		case "settled":
			require.Contains(t, w.Settled(), want)
		case "made":
			require.Equal(t, want, strconv.Itoa(w.Made()))
		case "gone":
			require.ElementsMatch(t, strings.Fields(want), w.Deleted())
		case "cordoned":
			require.ElementsMatch(t, strings.Fields(strings.Trim(want, "-")), w.Cordoned())
		case "ready":
			require.Equal(t, strings.Fields(want), w.ReadyReplicas())
		case "deleted":
			require.Equal(t, want, strconv.Itoa(len(w.Deleted())), w.Deleted())
		default:
			answer = w.Do(line)
			awaited = answer.Refusal != ""
			require.NoError(t, w.Err(), line)
		}
	}
	require.False(t, awaited, answer.Refusal)
}

// playEach runs each script with every way of writing in place of WRITE.
func playEach(t *testing.T, scripts map[string]string) {
	for name, script := range scripts {
		for _, way := range []string{"apply", "ssa", "replace", "patch"} {
			t.Run(name+"/"+way, func(t *testing.T) { play(t, strings.ReplaceAll(script, "WRITE", way)) })
		}
	}
}
