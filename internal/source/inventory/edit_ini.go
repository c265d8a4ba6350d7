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

// iniEnd adds a section to an INI file. Its value is the number of the line after the last one.
type iniEnd int

const allVars = "[all:vars]"

func (end iniEnd) set(_ *varBlock, a Assignment) Edit {
	return Edit{Line: int(end), Text: []string{allVars, a.Name + "=" + formatValue(a.Value)}}
}

func (iniEnd) override(*varBlock, Assignment) Edit { return Edit{} }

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
		// The line may contain a password. A later line for the same hosts takes precedence, and need not repeat the password.
		return Edit{Line: b.position.Line + 1, Text: []string{h.line[:h.words[0].end] + " " + hostVariable(a)}}
	}
	text := h.line[:last.end] + " " + hostVariable(a)
	for _, w := range h.words[1:] {
		if strings.HasPrefix(w.text, a.Name+"=") {
			text = h.line[:w.start] + hostVariable(a) + h.line[w.end:last.end]
		}
	}
	return Edit{Line: b.position.Line, Remove: 1, Text: []string{text}}
}

func (h iniHost) override(b *varBlock, a Assignment) Edit {
	return Edit{Line: b.position.Line + 1, Text: []string{h.line[:h.words[0].start] + shellWord(a.Host) + " " + hostVariable(a)}}
}

func hostVariable(a Assignment) string {
	if text, ok := a.Value.(string); ok && bareWord.MatchString(text) && parseLiteral(text, pythonNames) == text {
		return a.Name + "='" + text + "'"
	}
	return a.Name + "=" + shellWord(formatValue(a.Value))
}

func shellWord(text string) string {
	if !strings.ContainsAny(text, " \t#'\"\\") {
		return text
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}
