package manifests

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"strconv"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/capi-faultline/faultline/internal/strict"
	"github.com/capi-faultline/faultline/internal/words"
)

// A document's aliases may multiply it by aliasFactor, and add its share of maxAliasBytes.
const (
	aliasFactor   = 8
	maxAliasBytes = 16 << 20
)

// document is what stands between two separators of a file. Each is screened by itself, so a bad one hides no other.
type document struct {
	// place is the file's path below the folder that was named.
	file, place string
	text        []byte
	// isOpaque says that it is a whole file in another tool's language.
	isOpaque bool
	isForYtt bool
	// linesBefore counts the file's lines before it, and maxExpandedBytes is the size that its aliases may give it.
	linesBefore, maxExpandedBytes int
	// named says that the user named its file, and looksRelevant that the file seems to hold something that a plan needs.
	named, looksRelevant bool
	// err is why the file could not be split any further.
	err error
}

// clusterAPIText matches the text of a file with Cluster API's objects, even where it is a template.
var clusterAPIText = regexp.MustCompile(`(?m)^[\s{"']*apiVersion\W+((infrastructure|bootstrap|controlplane)\.)?cluster\.x-k8s\.io/|^[\s{"']*kind\W+ClusterClass\b|\btopology\W+(class|version)|\bclassRef\W`)

// split cuts a file where kubectl does.
func split(file, place string, text []byte, named bool) (documents []document) {
	parts, d := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text))), document{file: file, place: place, isForYtt: yttDirective.Match(text), named: named, looksRelevant: named || clusterAPIText.Match(text)}
	for d.err == nil {
		d.text, d.err = parts.Read()
		if errors.Is(d.err, io.EOF) {
			break
		}
		d.maxExpandedBytes = aliasFactor*len(d.text) + int(int64(maxAliasBytes)*int64(len(d.text))/int64(max(len(text), 1)))
		documents = append(documents, d)
		d.linesBefore += bytes.Count(d.text, []byte("\n")) + 1
	}
	return documents
}

func (d document) read(namespace string) (f findings) {
	if d.isOpaque {
		return findings{inputs: []input{d.textInput("", d.text)}}
	}
	values, refused, syntax := d.values()
	if d.isForYtt {
		in := d.textInput(yttOutput, d.text)
		in.patches = clusterAPIText.Match(d.text)
		f.inputs = append(f.inputs, in)
	}
	switch {
	case refused != nil:
		f.problems = append(f.problems, invalid(d.file, "", "%s", d.withFileLine(refused)))
	case syntax != nil && d.looksRelevant:
		f.problems = append(f.problems, invalid(d.file, "", "%s%s", d.withFileLine(syntax), d.hint()))
	case syntax != nil:
		f.inputs = append(f.inputs, d.textInput(helmOutput, d.text))
	}
	for _, data := range values {
		var value any
		if utiljson.Unmarshal(data, &value) != nil || value == nil {
			continue
		}
		if fields, isObject := value.(map[string]any); isObject && isKustomization(d.file) {
			k, in := newKustomization(d.file, fields), d.textInput(words.Command("kubectl", "kustomize", filepath.Dir(d.file)), data)
			in.kustomizes = !k.fetches && fields["kind"] != "Component" // a component patches whatever includes it
			f.kustomizations, f.inputs = append(f.kustomizations, k), append(f.inputs, in)
		} else {
			f.value(d, WithoutNulls(value), namespace)
		}
	}
	return f
}

// values returns the document as JSON, by kubectl's own decoders. Nothing is expanded before it has been screened.
func (d document) values() (values [][]byte, refused, syntax error) {
	if d.err != nil {
		return nil, nil, d.err
	}
	refused, syntax = strict.Screen(d.text, d.maxExpandedBytes, isClusterAPI)
	if refused != nil {
		return nil, refused, nil
	}
	if stream := jsonStream(d.text); stream != nil {
		for _, value := range stream {
			refused = cmp.Or(refused, strict.ScreenJSON(value, isClusterAPI))
		}
		if refused != nil {
			return nil, refused, nil
		}
		return stream, nil, nil
	}
	if syntax != nil {
		return nil, nil, syntax
	}
	value, syntax := yaml.YAMLToJSON(d.text)
	return [][]byte{value}, nil, syntax
}

// jsonStream returns the values of a text that is nothing but JSON, and nil for any other.
func jsonStream(text []byte) (values [][]byte) {
	for decoder := json.NewDecoder(bytes.NewReader(text)); utilyaml.IsJSONBuffer(text); {
		var value json.RawMessage
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return values
		} else if err != nil {
			break
		}
		values = append(values, value)
	}
	return nil
}

var lineNumber = regexp.MustCompile(`^((?:yaml: )?line )(\d+)`)

// withFileLine counts an error's line from the top of the file.
func (d document) withFileLine(err error) string {
	match := lineNumber.FindStringSubmatch(err.Error())
	if match == nil {
		return err.Error()
	}
	line, _ := strconv.Atoi(match[2])
	return fmt.Sprint(match[1], d.linesBefore+line, err.Error()[len(match[0]):])
}

// hint says what to do with a document that is another tool's input.
func (d document) hint() string {
	if name := variable.Find(d.text); name != nil {
		return fmt.Sprintf("; if %s is for clusterctl or envsubst, expand it first", name)
	}
	if bytes.Contains(d.text, []byte("{{")) {
		return "; if this is a template, plan its output, as in helm template CHART | faultline plan -f -, or skip it with --exclude"
	}
	return ""
}

// WithoutNulls removes the keys whose value is null, as kubectl apply and the API server do.
func WithoutNulls(value any) any {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, child any) bool { return WithoutNulls(child) == nil })
	case []any:
		for _, child := range value {
			WithoutNulls(child)
		}
	}
	return value
}
