package kube

import "context"

type warningsKey struct{}

// CollectWarnings returns a context whose requests add the API server's warnings to a list, if their client has the handler Warnings.
func CollectWarnings(ctx context.Context, into *[]string) context.Context {
	return context.WithValue(ctx, warningsKey{}, into)
}

// Warnings is a client's handler of warnings. It drops those that no context collects.
type Warnings struct{}

// HandleWarningHeaderWithContext takes one warning.
func (Warnings) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if into, collects := ctx.Value(warningsKey{}).(*[]string); collects {
		*into = append(*into, text)
	}
}
