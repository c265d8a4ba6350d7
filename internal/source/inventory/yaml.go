package inventory

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxNodes bounds what aliases can make of a small file.
const maxNodes = 2_000_000

// yamlFile is a YAML inventory, or a file of variables.
type yamlFile struct {
	inv   *Inventory
	path  string
	lines []string
}

var (
	yamlProblem   = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
	unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)'`)

	// yamlBools are those of YAML 1.1, which Ansible speaks.
	yamlBools = regexp.MustCompile(`^(?:(yes|Yes|YES|true|True|TRUE|on|On|ON)|no|No|NO|false|False|FALSE|off|Off|OFF)$`)
)

// root returns the file's one document, which is nil if it is empty.
func (f yamlFile) root() (*yaml.Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(strings.Join(f.lines, "\n")))
	var root *yaml.Node
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, f.syntaxError(err)
		case isNull(document.Content[0]):
		case root != nil:
			return nil, f.at(&document).errorf("a second YAML document starts here, and Ansible reads only one")
		case document.Content[0].Kind != yaml.MappingNode:
			return nil, f.at(document.Content[0]).errorf("expected YAML of the form name: value")
		case size(&document, map[*yaml.Node]int{}) > maxNodes:
			return nil, f.at(&document).errorf("aliases make the document endless, or larger than %d values", maxNodes)
		default:
			root = document.Content[0]
		}
	}
}

func (f yamlFile) syntaxError(err error) error {
	// The library quotes the alias, which is most often a password that starts with a star.
	if m := unknownAnchor.FindStringSubmatch(err.Error()); m != nil {
		line := slices.IndexFunc(f.lines, func(line string) bool { return strings.Contains(line, "*"+m[1]) })
		return Position{f.path, line + 1}.errorf("an alias has no anchor; quote a value that starts with *")
	}
	at, problem := Position{f.path, 1}, err.Error()
	if m := yamlProblem.FindStringSubmatch(problem); m != nil {
		line, _ := strconv.Atoi(m[1])
		at.Line, problem = max(line, 1), m[2]
	}
	return at.errorf("not valid YAML: %s", problem)
}

// size counts nodes with aliases expanded, up to just over maxNodes.
func size(n *yaml.Node, known map[*yaml.Node]int) int {
	n = target(n)
	if total, ok := known[n]; ok {
		return total
	}
	total := 1
	if n.Anchor != "" {
		known[n] = maxNodes + 1 // for an alias within it
		defer func() { known[n] = total }()
	}
	for _, child := range n.Content {
		total = min(total+size(child, known), maxNodes+1)
	}
	return total
}

func (f yamlFile) at(n *yaml.Node) Position { return Position{f.path, n.Line} }

func target(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return target(n).Tag == "!!null" }

// entry is a key of a mapping, and its value.
type entry struct {
	name       string
	key, value *yaml.Node
}

// entries lists a mapping with its merges applied. Of two equal keys the later wins, in the place of the first.
func entries(n *yaml.Node) []entry {
	var merged, own, list []entry
	for pair := range slices.Chunk(target(n).Content, 2) {
		switch key, value := pair[0], target(pair[len(pair)-1]); {
		case key.Tag != "!!merge":
			own = append(own, entry{target(key).Value, key, pair[len(pair)-1]})
		case value.Kind == yaml.SequenceNode:
			for _, source := range slices.Backward(value.Content) {
				merged = append(merged, entries(source)...)
			}
		default:
			merged = append(merged, entries(value)...)
		}
	}
	index := map[string]int{}
	for _, e := range append(merged, own...) {
		if i, ok := index[e.name]; ok {
			list[i] = e
		} else {
			index[e.name], list = len(list), append(list, e)
		}
	}
	return list
}

func yamlValue(n *yaml.Node) any {
	switch n = target(n); {
	case n.Tag == "!vault":
		return Vault{}
	case n.Kind == yaml.MappingNode:
		values := map[string]any{}
		for _, e := range entries(n) {
			values[e.name] = yamlValue(e.value)
		}
		return values
	case n.Kind == yaml.SequenceNode:
		values := make([]any, len(n.Content))
		for i, item := range n.Content {
			values[i] = yamlValue(item)
		}
		return values
	case isNull(n):
		return nil
	case n.Style != 0:
		return n.Value
	}
	if m := yamlBools.FindStringSubmatch(n.Value); m != nil {
		return m[1] != ""
	}
	if value, ok := number(n.Value); ok {
		return value
	}
	return n.Value
}
