// Package admission holds the webhooks. They fetch what a rule needs, call it, and word the answer.
package admission
