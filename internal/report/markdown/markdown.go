// Package markdown writes a plan as a change request, for a ticket or a pull request.
package markdown

import (
	"cmp"
	_ "embed"
	"fmt"
	"io"
	"regexp"
	"strings"
	"text/template"

	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/result"
)

//go:embed plan.md.tmpl
var planTemplate string

// Plan writes the change request for a plan.
func Plan(w io.Writer, p *result.Plan) error {
	t, err := template.New("plan").Funcs(template.FuncMap{
		"text": text, "prose": prose, "fenced": codeBlock, "join": strings.Join, "count": phrase.Count,
		"command": func(argv []string) string { return phrase.Command(argv...) },
		"name":    func() string { return cmp.Or(p.Cluster.Name, p.Cluster.ID, "an unnamed cluster") },
		"notBlocking": func() []plan.Finding {
			return lists.Filter(p.Findings, func(f plan.Finding) bool { return !f.Blocks })
		},
	}).Parse(strings.ReplaceAll(planTemplate, "\r", ""))
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}

// markup matches what could start emphasis, a link, HTML, a table cell, a formula or a link to a bare address. An underscore
// within a word starts nothing.
var markup = regexp.MustCompile("[\\\\`*\\[\\]<>|#~&$]|\\b_|_\\b|://|(?i:www\\.)")

// text returns a value as Markdown that shows exactly that value on one line. A word joiner after an at sign keeps a name from
// becoming a mention or a mail link.
func text(value any) string {
	line := strings.Join(strings.Fields(fmt.Sprint(value)), " ")
	escaped := markup.ReplaceAllStringFunc(line, func(match string) string {
		if www, isAddress := strings.CutSuffix(match, "."); isAddress {
			return www + `\.`
		}
		return `\` + match
	})
	const wordJoiner = "&#8288;"
	return strings.ReplaceAll(escaped, "@", "@"+wordJoiner)
}

// prose escapes a sentence as text does, but keeps the code between backticks. If the backticks do not pair up, it escapes them too.
func prose(sentence string) string {
	parts := strings.Split(strings.Join(strings.Fields(sentence), " "), "`")
	if len(parts)%2 == 0 || strings.Contains(sentence, "``") {
		return text(sentence)
	}
	for i := 0; i < len(parts); i += 2 { // The odd parts are code.
		trimmed := strings.TrimSpace(parts[i])
		parts[i] = strings.Replace(parts[i], trimmed, text(trimmed), 1)
	}
	return strings.Join(parts, "`")
}

// codeBlock fences text with more backticks than it contains, so that the text cannot end the block.
func codeBlock(language, code string) string {
	fence := "```"
	for strings.Contains(code, fence) {
		fence += "`"
	}
	return fence + language + "\n" + code + "\n" + fence
}
