package marks

import "encoding/json"

// ReadJSON decodes a mark whose value is JSON. A value that cannot be read counts as none, so that no hand edit can block a Cluster.
func ReadJSON[T any](annotations map[string]string, key string) (value T, found bool) {
	text := annotations[key]
	if text == "" || json.Unmarshal([]byte(text), &value) != nil {
		return *new(T), false
	}
	return value, true
}

// JSON encodes a mark's value. That fails only for a time whose year has more than four digits, which no mark can have held.
func JSON[T any](value T) string {
	text, _ := json.Marshal(value)
	return string(text)
}
