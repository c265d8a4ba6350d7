package inventory

import (
	"regexp"
	"slices"
	"strings"
)

// iniSection edits a [group:vars] section.
type iniSection struct{}

func (iniSection) set(b *varBlock, a Assignment) Edit {
	text := []string{a.Name + "=" + formatValue(a.Value)}
	if v, ok := b.vars[a.Name]; ok {
		return Edit{Line: v.Line, Remove: 1, Text: text}
	}
	return Edit{Line: b.position.Line + 1, Text: text}
}

func (iniSection) override(*varBlock, Assignment) Edit { return Edit{} }

// iniAppender adds an [all:vars] section at the end of an INI file. Its value is the number of the line after the file's
// last line.
type iniAppender int

const allVarsHeader = "[all:vars]"

func (end iniAppender) set(_ *varBlock, a Assignment) Edit {
	return Edit{Line: int(end), Text: []string{allVarsHeader, a.Name + "=" + formatValue(a.Value)}}
}

func (iniAppender) override(*varBlock, Assignment) Edit { return Edit{} }

// iniHost edits a host's line.
type iniHost struct {
	line  string
	words []word
}

var (
	// nonSecretVars matches the variables of a host's line that are safe to print.
	nonSecretVars = regexp.MustCompile(`^(?:openshift_(?:node_group_name|node_labels|schedulable|(?:public_)?(?:hostname|ip)|` +
		`kubelet_name_override)|ansible_(?:ssh_)?(?:host|port|user)|` +
		`ansible_(?:connection|become)|containerized|glusterfs_(?:ip|zone|devices))=`)
	bareWord = regexp.MustCompile(`^[A-Za-z][\w.-]*$`)
)

func (h iniHost) set(b *varBlock, a Assignment) Edit {
	last := h.words[len(h.words)-1]
	hasComment := strings.TrimSpace(h.line[last.end:]) != ""
	if hasComment || slices.ContainsFunc(h.words[1:], func(w word) bool { return !nonSecretVars.MatchString(w.text) }) {
		// The line may contain a password, which an Edit must not repeat. Add a second line for the same hosts instead,
		// which takes precedence over the first.
		return Edit{Line: b.position.Line + 1, Text: []string{h.line[:h.words[0].end] + " " + formatHostVariable(a)}}
	}
	text := h.line[:last.end] + " " + formatHostVariable(a)
	for _, w := range h.words[1:] {
		if strings.HasPrefix(w.text, a.Name+"=") {
			text = h.line[:w.start] + formatHostVariable(a) + h.line[w.end:last.end]
		}
	}
	return Edit{Line: b.position.Line, Remove: 1, Text: []string{text}}
}

func (h iniHost) override(b *varBlock, a Assignment) Edit {
	return Edit{Line: b.position.Line + 1, Text: []string{h.line[:h.words[0].start] + shellQuote(a.Host) + " " + formatHostVariable(a)}}
}

// formatHostVariable formats an assignment as name=value for a host's line.
func formatHostVariable(a Assignment) string {
	if text, ok := a.Value.(string); ok && bareWord.MatchString(text) && parseLiteral(text, pythonConstants) == text {
		return a.Name + "='" + text + "'"
	}
	return a.Name + "=" + shellQuote(formatValue(a.Value))
}

func shellQuote(text string) string {
	if !strings.ContainsAny(text, " \t#'\"\\") {
		return text
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}
