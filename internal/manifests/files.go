// Package manifests reads Clusters, ClusterClasses and templates from files as people keep them.
package manifests

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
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
	return read(paths, stdin, namespace, false)
}

// ReadEarlier is Read for what has been applied: a stored Cluster takes the place of its manifest.
func ReadEarlier(paths []string, stdin io.Reader, namespace string) (*Set, []Problem) {
	return read(paths, stdin, namespace, true)
}

func read(paths []string, stdin io.Reader, namespace string, earlier bool) (*Set, []Problem) {
	r := &reader{earlier: earlier, Set: &Set{Templates: map[TemplateKey]*Template{}}, namespace: namespace, seen: map[string]origin{}, files: sets.New[string]()}
	for _, path := range paths {
		if path == "-" {
			r.stream("stdin", stdin, true)
		} else if isFolder(path) {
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
	earlier   bool
	seen      map[string]origin
	files     sets.Set[string]
	problems  []Problem
}

func (r *reader) fail(file, object, format string, args ...any) {
	r.problems = append(r.problems, Problem{file, object, fmt.Sprintf(format, args...) + " [" + string(refusal.InvalidFile) + "]"})
}

// first reports whether a file or folder is met for the first time, by whatever path.
func (r *reader) first(path string) bool {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path, _ = filepath.Abs(target)
	}
	defer r.files.Insert(path)
	return !r.files.Has(path)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (r *reader) folder(root string) {
	if !r.first(root) {
		return
	}
	entries, err := os.ReadDir(root)
	if err != nil {
		r.fail(root, "", "%v", err)
	}
	for _, entry := range entries {
		switch path := filepath.Join(root, entry.Name()); {
		case strings.HasPrefix(entry.Name(), "."):
		case isFolder(path):
			r.folder(path)
		case slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			r.file(path, false)
		}
	}
}

// file reads a file once. Only one that was named must hold nothing but Kubernetes objects.
func (r *reader) file(path string, named bool) {
	if !r.first(path) {
		return
	}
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
	if err == nil && named && len(bytes.TrimSpace(text)) == 0 {
		err = errors.New("it is empty; check the command that was to write it")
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
