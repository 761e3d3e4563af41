package commands

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
)

// pollInterval is short beside the minutes that a machine takes.
const pollInterval = 2 * time.Second

// maxProgressLines bounds the lines that one poll of a fleet prints.
const maxProgressLines = 20

// await polls until nothing is left, and prints each line that is new. When the timeout has passed it fails with all that is left.
// A poll that fails is repeated, since the API server may be restarting. With no timeout it waits until ctx ends.
func await(ctx context.Context, timeout time.Duration, progress io.Writer, poll func(context.Context) (left []string, err error)) error {
	waitCtx := ctx
	if timeout > 0 {
		var cancel context.CancelFunc
		waitCtx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	var left []string
	// The first poll ignores the timeout, so that the error can always say what is left.
	for pollCtx := ctx; ; pollCtx = waitCtx {
		start := time.Now()
		now, err := poll(pollCtx)
		if err != nil {
			now = append(slices.DeleteFunc(slices.Clone(left), isPollFailure), pollFailedPrefix+err.Error())
		}
		// A poll that was cut short tells nothing, so the result of the one before it stays.
		if pollCtx.Err() == nil {
			if len(now) == 0 {
				return nil
			}
			if err := printNewLines(progress, left, now); err != nil {
				return err
			}
			left = now
		}
		select {
		case <-waitCtx.Done():
			return fmt.Errorf("%s, while still waiting for:\n  %s", whyStopped(ctx, timeout), strings.Join(left, "\n  "))
		case <-time.After(max(pollInterval, time.Since(start))): // slow polls take up at most half of the API server's time
		}
	}
}

const pollFailedPrefix = "the last look failed: "

func isPollFailure(line string) bool { return strings.HasPrefix(line, pollFailedPrefix) }

func whyStopped(ctx context.Context, timeout time.Duration) string {
	if ctx.Err() != nil {
		return "interrupted"
	}
	return "timed out after " + timeout.String()
}

func printNewLines(progress io.Writer, before, now []string) error {
	printed := sets.New(before...)
	added := slices.DeleteFunc(slices.Clone(now), printed.Has)
	if more := len(added) - maxProgressLines; more > 0 {
		added = append(added[:maxProgressLines], "and "+words.Count(more, "more line"))
	}
	for _, line := range added {
		if _, err := fmt.Fprintln(progress, time.Now().Format(time.TimeOnly), refusal.Printable(line)); err != nil {
			return err
		}
	}
	return nil
}
