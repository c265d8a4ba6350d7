package inventory

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// yamlBlock edits a block-style mapping of variables, which may be empty. value is that mapping, and key is the key that it
// is under, or nil at the top of a file.
type yamlBlock struct {
	lines      []string
	key, value *yaml.Node
	// siblings is the hosts mapping that contains key, if key is a host.
	siblings *yaml.Node
}

func (y yamlBlock) set(_ *varBlock, a Assignment) Edit {
	text := yamlEntry(a)
	if len(y.value.Content) == 0 {
		return Edit{Line: y.key.Line + 1, Text: []string{indentOf(y.key) + "  " + text}}
	}
	first := y.value.Content[0]
	e := Edit{Line: first.Line, Text: []string{indentOf(first) + text}}
	for pair := range slices.Chunk(y.value.Content, 2) {
		if key := pair[0]; key.Value == a.Name {
			if yamldoc.HasAnchor(pair[1]) {
				return Edit{} // Removing the old value would break the aliases that refer to it.
			}
			e.Line = key.Line
			e.Remove = y.lineAfter(key) - key.Line
		}
	}
	return e
}

func (y yamlBlock) override(_ *varBlock, a Assignment) Edit {
	if slices.ContainsFunc(entries(y.siblings), func(e entry) bool { return e.name == a.Host }) {
		return Edit{} // A duplicate key would replace the existing entry of the host.
	}
	name := a.Host
	if !bareWord.MatchString(name) || yamlBools.MatchString(name) {
		name = formatValue(name)
	}
	return Edit{Line: y.lineAfter(y.key), Text: []string{indentOf(y.key) + name + ":", indentOf(y.key) + "  " + yamlEntry(a)}}
}

// lineAfter returns the number of the line that follows a key's value.
func (y yamlBlock) lineAfter(key *yaml.Node) int {
	lastLine := key.Line
	for i := key.Line; i < len(y.lines); i++ {
		text := strings.TrimLeft(y.lines[i], " ")
		column := len(y.lines[i]) - len(text) + 1
		isItemOfKey := column == key.Column && strings.HasPrefix(text+" ", "- ") // A list need not be indented under its key.
		switch {
		case strings.TrimSpace(text) == "" || text[0] == '#':
		case column > key.Column, text[0] == '}', text[0] == ']', isItemOfKey:
			lastLine = i + 1
		default:
			return lastLine + 1
		}
	}
	return lastLine + 1
}

func yamlEntry(a Assignment) string { return a.Name + ": " + formatValue(a.Value) }

func indentOf(key *yaml.Node) string { return strings.Repeat(" ", key.Column-1) }
