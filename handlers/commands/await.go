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

// maxProgress bounds the lines that one look at a fleet prints.
const maxProgress = 20

// await looks until nothing is left, and prints each line that is new. When the timeout has passed it fails with all that is left.
// A look that fails is repeated, since the API server may be restarting. With no timeout it waits until ctx ends.
func await(ctx context.Context, timeout time.Duration, progress io.Writer, look func(context.Context) (left []string, err error)) error {
	waiting := ctx
	if timeout > 0 {
		var cancel context.CancelFunc
		waiting, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	var left []string
	// The first look outlasts the timeout, so that there is something to tell.
	for looking := ctx; ; looking = waiting {
		start := time.Now()
		now, err := look(looking)
		switch {
		case looking.Err() != nil:
		case err != nil:
			now = append(slices.DeleteFunc(slices.Clone(left), isProblem), problem+err.Error())
			fallthrough
		case len(now) > 0:
			if err := tell(progress, left, now); err != nil {
				return err
			}
			left = now
		default:
			return nil
		}
		select {
		case <-waiting.Done():
			return fmt.Errorf("%s, while still waiting for:\n  %s", ending(ctx, timeout), strings.Join(left, "\n  "))
		case <-time.After(max(pollInterval, time.Since(start))): // a fleet's API server gets half the time off
		}
	}
}

const problem = "the last look failed: "

func isProblem(line string) bool { return strings.HasPrefix(line, problem) }

func ending(ctx context.Context, timeout time.Duration) string {
	if ctx.Err() != nil {
		return "interrupted"
	}
	return "timed out after " + timeout.String()
}

func tell(progress io.Writer, before, now []string) error {
	told := sets.New(before...)
	news := slices.DeleteFunc(slices.Clone(now), told.Has)
	if more := len(news) - maxProgress; more > 0 {
		news = append(news[:maxProgress], "and "+words.Count(more, "more line"))
	}
	for _, line := range news {
		if _, err := fmt.Fprintln(progress, time.Now().Format(time.TimeOnly), refusal.Printable(line)); err != nil {
			return err
		}
	}
	return nil
}
