package patches

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/valyala/fastjson"
)

// object is a JSON object. Its numbers are json.Number, so that large integers keep every digit.
type object = map[string]any

// parsers read JSON several times faster than encoding/json, which is most of a hook's work.
var parsers fastjson.ParserPool

// objectAt returns the object at path, making what is missing on the way.
func objectAt(o object, path []string) object {
	for _, key := range path {
		child, ok := o[key].(object)
		if !ok {
			child = object{}
			o[key] = child
		}
		o = child
	}
	return o
}

// objectsIn returns the objects in a list.
func objectsIn(list any) []object {
	items, _ := list.([]any)
	var objects []object
	for _, item := range items {
		if o, ok := item.(object); ok {
			objects = append(objects, o)
		}
	}
	return objects
}

// list makes a JSON list.
func list[T any](items []T) []any {
	values := make([]any, len(items))
	for i, item := range items {
		values[i] = item
	}
	return values
}

// decode returns the value in data, or nil.
func decode(data []byte) any {
	parser := parsers.Get()
	defer parsers.Put(parser)
	value, _ := parser.ParseBytes(data)
	return toGoValue(value)
}

// toGoValue converts parsed JSON to maps, slices and scalars.
func toGoValue(value *fastjson.Value) any {
	if value == nil {
		return nil
	}
	switch value.Type() {
	case fastjson.TypeObject:
		o := make(object, value.GetObject().Len())
		value.GetObject().Visit(func(key []byte, v *fastjson.Value) { o[string(key)] = toGoValue(v) })
		return o
	case fastjson.TypeArray:
		items := make([]any, len(value.GetArray()))
		for i, v := range value.GetArray() {
			items[i] = toGoValue(v)
		}
		return items
	case fastjson.TypeString:
		return string(value.GetStringBytes())
	case fastjson.TypeNumber:
		return json.Number(value.String())
	case fastjson.TypeTrue, fastjson.TypeFalse:
		return value.GetBool()
	default:
		return nil
	}
}

// operation encodes to the same JSON as jsonpatch.Operation, which is slower because it encodes each value twice.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value *any   `json:"value,omitempty"`
}

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

// diff appends the operations that turn before into after. jsonpatch.CreatePatch is not used because
// it rounds large integers and emits operations in map order.
func diff(ops []operation, pointer string, before, after object) []operation {
	keys := slices.AppendSeq(make([]string, 0, 16), maps.Keys(after))
	for key := range before {
		if _, has := after[key]; !has {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	for _, key := range keys {
		old, had := before[key]
		value, has := after[key]
		oldObject, wasObject := old.(object)
		newObject, isObject := value.(object)
		at := func() string { return pointer + "/" + pointerEscaper.Replace(key) }
		switch {
		case !has:
			ops = append(ops, operation{Op: "remove", Path: at()})
		case wasObject && isObject:
			ops = diff(ops, at(), oldObject, newObject)
		case !had || !reflect.DeepEqual(old, value):
			ops = append(ops, operation{Op: "add", Path: at(), Value: new(value)})
		}
	}
	return ops
}
