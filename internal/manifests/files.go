// Package manifests reads Clusters, ClusterClasses and templates from files as people keep them.
package manifests

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/util/sets"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/strict"
)

const (
	maxFileBytes = 64 << 20
	// A file's aliases may add this much to it.
	maxAliasBytes = 16 << 20
)

// Problem is something that is wrong with a file, or with an object in it.
type Problem struct {
	File string `json:"file"`
	// Object is a kind and a name.
	Object  string `json:"object,omitempty"`
	Message string `json:"message"`
}

func (p Problem) String() string {
	return refusal.Printable(strings.Join(slices.DeleteFunc([]string{p.File, p.Object, p.Message}, func(s string) bool { return s == "" }), ": "))
}

// Read reads files, folders with all that is below them, and for "-" stdin. An object with no
// namespace gets this one.
func Read(paths []string, stdin io.Reader, namespace string) (*Set, []Problem) {
	r := &reader{Set: &Set{Templates: map[TemplateKey]*Template{}}, namespace: namespace, seen: map[string]string{}, files: sets.New[string]()}
	for _, path := range paths {
		if path == "-" {
			r.stream("stdin", stdin, true)
		} else if info, err := os.Stat(path); err == nil && info.IsDir() {
			r.folder(path)
		} else {
			r.file(path, true)
		}
	}
	return r.Set, r.problems
}

type reader struct {
	*Set
	namespace string
	// seen holds each object's file.
	seen     map[string]string
	files    sets.Set[string]
	problems []Problem
}

func (r *reader) fail(file, object, format string, args ...any) {
	r.problems = append(r.problems, Problem{file, object, fmt.Sprintf(format, args...) + " [" + string(refusal.InvalidFile) + "]"})
}

func (r *reader) folder(root string) {
	// The callback reports each error and goes on.
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch path := filepath.Join(root, name); {
		case err != nil:
			r.fail(path, "", "%v", err)
		case name != "." && strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			r.file(path, false)
		}
		return nil
	})
}

// file reads a file once. Only one that was named must hold nothing but Kubernetes objects.
func (r *reader) file(path string, named bool) {
	if r.files.Has(filepath.Clean(path)) {
		return
	}
	r.files.Insert(filepath.Clean(path))
	file, err := os.Open(path)
	if err != nil {
		r.fail(path, "", "%v; check the path", errors.Unwrap(err))
		return
	}
	defer func() { _ = file.Close() }()
	r.stream(path, file, named)
}

func (r *reader) stream(file string, in io.Reader, named bool) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err == nil && len(text) > maxFileBytes {
		err = fmt.Errorf("larger than %d MiB; split it", maxFileBytes>>20)
	}
	var syntax error
	if err == nil {
		err, syntax = strict.Screen(text, len(text)+maxAliasBytes, isClusterAPI)
	}
	// This is kubectl's decoder, so a plan reads what an apply would send.
	for decoder := utilyaml.NewYAMLOrJSONDecoder(bytes.NewReader(text), 4096); err == nil; {
		var document json.RawMessage
		if err = decoder.Decode(&document); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			err = cmp.Or(syntax, err) // the first counts lines from the top of the file
		} else {
			r.document(file, document, named)
		}
	}
	if name := variable.Find(text); name != nil && syntax != nil {
		err = fmt.Errorf("%w; if %s is for clusterctl or envsubst, expand it first", err, name)
	}
	r.fail(file, "", "%v", err)
}
