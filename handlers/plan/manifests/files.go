// Package manifests reads Clusters, ClusterClasses and templates from files as people keep them.
package manifests

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
)

const maxFileBytes = 64 << 20

// Options say how to read.
type Options struct {
	Stdin io.Reader
	// Namespace is that of the objects that have none.
	Namespace string
	// Exclude holds globs. A file or folder is skipped if one matches the end of its path.
	Exclude []string
	// Earlier is for what has been applied: a stored Cluster takes the place of its manifest.
	Earlier bool
}

// Read reads files, folders with all that is below them, and for "-" stdin. It returns what could not be opened
// or listed. What is wrong inside a file is in the Set.
func Read(ctx context.Context, paths []string, o Options) (*Set, []Problem) {
	r := &reader{options: o, visited: sets.New[string]()}
	for _, path := range paths {
		r.root = path
		if path == "-" {
			r.stream("stdin", o.Stdin, true)
		} else {
			r.visit(path, true)
		}
	}
	found := make([]findings, len(r.documents))
	workqueue.ParallelizeUntil(ctx, runtime.GOMAXPROCS(0), len(found), func(i int) { found[i] = r.documents[i].read(o.Namespace) })
	s := NewSet()
	for _, f := range found {
		s.gather(f, o.Earlier)
	}
	s.traceKustomizations()
	s.plainCharts = findPlainCharts(r.documents, r.excluded)
	return s, r.unreadable
}

type reader struct {
	options Options
	visited sets.Set[string]
	// root is the path that is being read.
	root       string
	documents  []document
	excluded   []string
	unreadable []Problem
}

func (r *reader) fail(file, format string, args ...any) {
	r.unreadable = append(r.unreadable, invalid(file, "", format, args...))
}

// markVisited records a file or folder as visited, and reports whether this is its first visit by any path.
func (r *reader) markVisited(path string) bool {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path, _ = filepath.Abs(target)
	}
	isNew := !r.visited.Has(path)
	r.visited.Insert(path)
	return isNew
}

// CheckGlobs refuses a glob that can match nothing.
func CheckGlobs(globs []string) error {
	for _, glob := range globs {
		if _, err := path.Match(glob, ""); err != nil {
			return fmt.Errorf("%q is not a glob; close each [, or put a backslash before it", glob)
		}
	}
	return nil
}

func (r *reader) excludes(name string) bool {
	steps := strings.Split(filepath.ToSlash(filepath.Clean(name)), "/")
	return slices.ContainsFunc(r.options.Exclude, func(glob string) bool {
		glob = strings.TrimPrefix(strings.TrimSuffix(path.Clean(glob), "/**"), "**/")
		matches, _ := path.Match(glob, strings.Join(steps[max(0, len(steps)-1-strings.Count(glob, "/")):], "/"))
		return matches
	})
}

// visit reads a file or a folder once. Only a file that was named must hold nothing but Kubernetes objects.
func (r *reader) visit(path string, named bool) {
	info, err := os.Stat(path)
	switch folder := err == nil && info.IsDir(); {
	case r.excludes(path) && (!named || !folder):
		r.excluded = append(r.excluded, path)
	case err != nil && named:
		r.fail(path, "%v; check the path", errors.Unwrap(err))
	case err != nil:
		r.fail(path, "%v, and it may lead to Clusters; mend the link or its permissions, or skip it with --exclude", errors.Unwrap(err))
	case folder:
		r.folder(path)
	case named || isKustomization(path) || slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))) || isGenerators(path):
		r.file(path, named)
	}
}

func isGenerators(path string) bool { return slices.Contains(generatorExtensions, filepath.Ext(path)) }

func (r *reader) folder(root string) {
	if isNew := r.markVisited(root); !isNew {
		return
	}
	listed, err := os.ReadDir(root)
	if err != nil {
		r.fail(root, "%v, and it may hold Clusters; mend its permissions, or skip it with --exclude", errors.Unwrap(err))
	}
	for _, entry := range listed {
		if !strings.HasPrefix(entry.Name(), ".") {
			r.visit(filepath.Join(root, entry.Name()), false)
		}
	}
}

func (r *reader) file(path string, named bool) {
	if isNew := r.markVisited(path); !isNew {
		return
	}
	file, err := os.Open(path)
	if err != nil {
		r.fail(path, "%v; check the path", errors.Unwrap(err))
		return
	}
	defer func() { _ = file.Close() }()
	r.stream(path, file, named)
}

func (r *reader) stream(file string, in io.Reader, named bool) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	place, _ := filepath.Rel(r.root, file)
	switch {
	case err != nil:
		r.fail(file, "%v", err)
	case len(text) > maxFileBytes:
		r.fail(file, "larger than %d MiB; split it, or skip it with --exclude", maxFileBytes>>20)
	case named && len(bytes.TrimSpace(text)) == 0:
		r.fail(file, "it is empty; check the command that was to write it")
	case !named && isGenerators(file):
		r.documents = append(r.documents, document{file: file, place: place, text: text, isOpaque: true})
	default:
		r.documents = append(r.documents, split(file, place, text, named)...)
	}
}
