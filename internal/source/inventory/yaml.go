package inventory

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// maxNodes limits the size of a document once its aliases are expanded.
const maxNodes = 2_000_000

// yamlParser reads a YAML inventory, or a file of variables.
type yamlParser struct {
	inv   *Inventory
	path  string
	lines []string
}

var (
	yamlProblem   = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
	unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)'`)

	// yamlBools matches the booleans of YAML 1.1, which is the version that Ansible uses.
	yamlBools = regexp.MustCompile(`^(?:(yes|Yes|YES|true|True|TRUE|on|On|ON)|no|No|NO|false|False|FALSE|off|Off|OFF)$`)
)

// root returns the root of the file's only document, or nil if the file is empty.
func (f yamlParser) root() (*yaml.Node, error) {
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
		case expandedSize(&document, map[*yaml.Node]int{}) > maxNodes:
			return nil, f.at(&document).errorf("aliases make the document endless, or larger than %d values", maxNodes)
		default:
			root = document.Content[0]
		}
	}
}

func (f yamlParser) syntaxError(err error) error {
	// The library's error quotes the alias, which is usually a password that starts with an asterisk.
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

// expandedSize counts nodes with aliases expanded, and stops just above maxNodes.
func expandedSize(n *yaml.Node, known map[*yaml.Node]int) int {
	n = yamldoc.Resolve(n)
	if total, ok := known[n]; ok {
		return total
	}
	total := 1
	if n.Anchor != "" {
		known[n] = maxNodes + 1 // An alias inside its own anchor would expand forever.
		defer func() { known[n] = total }()
	}
	for _, child := range n.Content {
		total = min(total+expandedSize(child, known), maxNodes+1)
	}
	return total
}

func (f yamlParser) at(n *yaml.Node) Position { return Position{f.path, n.Line} }

func isNull(n *yaml.Node) bool { return yamldoc.IsNull(yamldoc.Resolve(n)) }

// entry is a key of a mapping, with its value.
type entry struct {
	name       string
	key, value *yaml.Node
}

// entries lists a mapping with its merge keys applied. A repeated key has its last value and its first position.
// Unlike in yamldoc.Entries, a mapping's own key always overrides a merged key, as in Ansible.
func entries(n *yaml.Node) []entry {
	var merged, own, list []entry
	for pair := range slices.Chunk(yamldoc.Resolve(n).Content, 2) {
		switch key, value := pair[0], yamldoc.Resolve(pair[len(pair)-1]); {
		case key.Tag != "!!merge":
			own = append(own, entry{yamldoc.Resolve(key).Value, key, pair[len(pair)-1]})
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
	switch n = yamldoc.Resolve(n); {
	case n.Tag == "!vault":
		return Vault{}
	case n.Kind == yaml.MappingNode:
		values := map[string]any{}
		for _, e := range entries(n) {
			values[e.name] = yamlValue(e.value)
		}
		return values
	case n.Kind == yaml.SequenceNode:
		return lists.Map(n.Content, yamlValue)
	case isNull(n):
		return nil
	case n.Style != 0:
		return n.Value
	}
	if m := yamlBools.FindStringSubmatch(n.Value); m != nil {
		return m[1] != ""
	}
	if value, ok := parseNumber(n.Value); ok {
		return value
	}
	return n.Value
}

// parseVars reads a mapping of variables. key is nil at the top of a file, and siblings is the mapping that has key.
// shared means that editing the mapping's lines would also change something else, or is not possible line by line.
func (f yamlParser) parseVars(siblings, key, value *yaml.Node, shared bool) (*varBlock, error) {
	b := &varBlock{vars: map[string]Var{}, position: f.at(value)}
	if key != nil {
		b.position = f.at(key)
	}
	if yamldoc.Resolve(value).Kind != yaml.MappingNode && !isNull(value) {
		return nil, b.position.errorf("expected variables of the form name: value")
	}
	for _, e := range entries(value) {
		b.vars[e.name] = Var{yamlValue(e.value), f.at(e.key)}
	}
	if !shared && isEditable(value) {
		b.editor = yamlBlock{f.lines, key, value, siblings}
	}
	return b, nil
}

// isEditable reports whether a node is in block style, and is neither an alias nor an anchor.
func isEditable(n *yaml.Node) bool {
	return n.Kind != yaml.AliasNode && n.Anchor == "" && n.Style&yaml.FlowStyle == 0 && (n.Kind != yaml.ScalarNode || n.Value == "")
}

func (inv *Inventory) parseYAML(path string, lines []string) error {
	f := yamlParser{inv, path, lines}
	root, err := f.root()
	if root == nil {
		return err
	}
	return f.parseGroups(nil, root, false)
}

// parseGroups reads a mapping of groups. parent is nil at the top of the file.
func (f yamlParser) parseGroups(parent *group, n *yaml.Node, shared bool) error {
	for _, e := range entries(n) {
		if yamldoc.Resolve(e.value).Kind != yaml.MappingNode && !isNull(e.value) {
			return f.at(e.key).errorf("the group %s must hold hosts, children or vars", e.name)
		}
		g := f.inv.ensureGroup(e.name)
		if parent != nil {
			parent.addChild(g, f.at(e.key))
		}
		for _, section := range entries(e.value) {
			if err := f.parseSection(g, section, shared || !hasEditableEntry(n, e) || !hasEditableEntry(e.value, section)); err != nil {
				return err
			}
		}
	}
	return nil
}

// hasEditableEntry reports whether a mapping is editable, and whether the entry is its own and not from a merge key.
func hasEditableEntry(n *yaml.Node, e entry) bool {
	return isEditable(n) && (e.key.Line >= n.Line && e.key.Column == n.Column)
}

func (f yamlParser) parseSection(g *group, section entry, shared bool) error {
	value := yamldoc.Resolve(section.value)
	switch {
	case !slices.Contains([]string{"hosts", "children", "vars"}, section.name):
		f.inv.Warnings = append(f.inv.Warnings,
			f.at(section.key).String()+": skipped, because a group holds only hosts, children and vars")
		return nil
	case isNull(value):
		return nil
	case section.name == "vars":
		b, err := f.parseVars(nil, section.key, section.value, shared)
		g.blocks = append(g.blocks, b)
		return err
	case value.Kind == yaml.ScalarNode:
		// Ansible accepts a single name in place of a mapping with that key.
		value, shared = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{value, {Kind: yaml.ScalarNode, Tag: "!!null"}}}, true
	case value.Kind != yaml.MappingNode:
		return f.at(section.key).errorf(
			"the %s of %s must be a mapping, with a colon after each name and no dash before it", section.name, g.name)
	}
	if section.name == "children" {
		return f.parseGroups(g, value, shared)
	}
	for _, e := range entries(value) {
		names, err := expandHosts(e.name)
		if err != nil {
			return f.at(e.key).errorf("%w", err)
		}
		b, err := f.parseVars(value, e.key, e.value, shared || !hasEditableEntry(value, e))
		if err != nil {
			return err
		}
		if err := f.inv.addHosts(g, names, b); err != nil {
			return err
		}
	}
	return nil
}
