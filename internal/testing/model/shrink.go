package model

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
)

// Play runs a whole script, and returns the first promise that it breaks. A panic counts as one, so that its script is shrunk too.
func Play(ctx context.Context, wiring Wiring, script []string) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	w := New(ctx, wiring)
	for i, line := range script {
		if w.Do(line); w.Err() != nil {
			return fmt.Errorf("at step %d: %w", i+1, w.Err())
		}
	}
	return w.Finish()
}

// Shrink returns a script that fails too, from which no step and no edit can be left out.
func Shrink(script []string, fails func([]string) bool) []string {
	for {
		candidates := shorter(script)
		i := slices.IndexFunc(candidates, fails)
		if i < 0 {
			return script
		}
		script = candidates[i]
	}
}

func shorter(script []string) (candidates [][]string) {
	replace := func(i int, lines ...string) {
		candidates = append(candidates, slices.Replace(slices.Clone(script), i, i+1, lines...))
	}
	for i, line := range script {
		replace(i)
		write, missed := strings.CutPrefix(line, "missed ")
		if missed {
			replace(i, write)
		}
		verb, rest, _ := strings.Cut(write, " ")
		if verb == "run" {
			replace(i, "settle")
		}
		edits := strings.Split(rest, "; ")
		for j := range len(edits) * min(1, len(edits)-1) {
			replace(i, strings.TrimSuffix(line, rest)+strings.Join(slices.Delete(slices.Clone(edits), j, j+1), "; "))
		}
	}
	return candidates
}
