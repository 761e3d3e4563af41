// Tables writes what follows from the code's tables: the pages of marks and variables, the keys that the chart's webhooks watch, and the tables of providers.
// Run it from the repository's root.
package main

import (
	_ "embed"
	"errors"
	"log"
	"os"
	"strings"
	"text/template"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/patches"
	"github.com/capi-faultline/faultline/pkg/api"
)

//go:embed marks.tmpl
var page string

//go:embed providers.tmpl
var providers string

func main() {
	if err := errors.Join(writeMarks(), writeVariables(), writeWatched(), writeProviders()); err != nil {
		log.Fatal(err)
	}
}

func writeMarks() error {
	short := func(key string) string { return strings.Replace(key, api.Prefix, "…/", 1) }
	var text strings.Builder
	if err := template.Must(template.New("").Funcs(template.FuncMap{"short": short}).Parse(page)).Execute(&text, marks.Table); err != nil {
		return err
	}
	return os.WriteFile("docs/marks.md", []byte(text.String()), 0o600)
}

func writeWatched() error {
	keys := marks.Keys(func(m marks.Mark) bool { return m.Watched })
	return os.WriteFile("deploy/charts/faultline/generated/watched-marks.txt", []byte(strings.Join(keys, "\n")+"\n"), 0o600)
}

// writeProviders replaces the generated part of a page that is otherwise written by hand.
func writeProviders() error {
	const path, begin, end = "docs/providers.md", "<!-- make generate writes these two tables. -->\n", "<!-- The generated tables end here. -->\n"
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(old), begin)
	_, after, found := strings.Cut(rest, end)
	if !found {
		return errors.New(path + " has lost the comments around its tables")
	}
	data := struct {
		Providers     []patches.Support
		ControlPlanes []cluster.ControlPlaneKind
	}{patches.Supported(), cluster.ControlPlaneKinds}
	var tables strings.Builder
	if err := template.Must(template.New("").Funcs(template.FuncMap{"join": strings.Join}).Parse(providers)).Execute(&tables, data); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(before+begin+"\n"+tables.String()+"\n"+end+after), 0o600)
}
