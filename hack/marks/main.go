// Marks writes what follows from the table of marks: the reference page, and the keys that the chart's webhooks watch.
// Run it from the repository's root.
package main

import (
	_ "embed"
	"errors"
	"log"
	"os"
	"strings"
	"text/template"

	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/pkg/api"
)

//go:embed page.tmpl
var page string

func main() {
	if err := errors.Join(writePage(), writeWatched()); err != nil {
		log.Fatal(err)
	}
}

func writePage() error {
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
