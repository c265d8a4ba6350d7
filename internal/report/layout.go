package report

import (
	"embed"
	"regexp"
	"strconv"
	"strings"
	"text/template"

	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/result"
)

//go:embed *.yaml.tmpl
var layoutTemplates embed.FS

// StarterLayout prints a layout in which each optional setting is commented out, with this cluster's values.
func (t Terminal) StarterLayout(l *result.StarterLayout) error {
	return printLayout(t, "starter.yaml.tmpl", l)
}

// ReplacementLayout prints a commented layout for the OpenShift 4 cluster that replaces an OpenShift 3 cluster.
func (t Terminal) ReplacementLayout(l result.ReplacementLayout) error {
	return printLayout(t, "replacement.yaml.tmpl", l)
}

func printLayout(t Terminal, name string, data any) error {
	tmpl, err := template.New(name).Funcs(template.FuncMap{
		"comment": yamlComment, "scalar": yamlScalar, "nested": yamlBlock,
		"shortList": phrase.ShortList, "count": phrase.Count, "program": func() string { return t.Program },
		// The argv starts with "oc infra", which becomes the name that the user typed.
		"command": func(argv []string) string { return escapeControls(t.Program + " " + phrase.Command(argv[2:]...)) },
	}).ParseFS(layoutTemplates, name)
	if err != nil {
		return err
	}
	return tmpl.Execute(t.Out, data)
}

// yamlComment wraps text as a comment. It starts with "##", to differ from a setting that is commented out with "#".
func yamlComment(indent int, text string) string {
	prefix := strings.Repeat(" ", indent) + "## "
	p := Terminal{Width: MaxWidth - len(prefix)}.newPage()
	p.paragraph(0, plain.span(text))
	return prefixLines(prefix, p.text.String())
}

func yamlBlock(indent int, value any) (string, error) {
	var text strings.Builder
	err := YAML(&text, value)
	return prefixLines(strings.Repeat(" ", indent), text.String()), err
}

func prefixLines(prefix, text string) string {
	return prefix + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n"+prefix)
}

var (
	plainScalar = regexp.MustCompile(`^[A-Za-z][\w./-]*$`)
	yamlKeyword = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false|null)$`)
)

// yamlScalar quotes a string unless YAML is sure to read it back as the same string.
func yamlScalar(text string) string {
	if plainScalar.MatchString(text) && !yamlKeyword.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}
