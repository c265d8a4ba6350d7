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
	// readOnly is true inside YAML that cannot be edited line by line, or where an edit would also change other hosts or
	// groups through an alias.
	readOnly bool
}

// readOnlyUnless returns the parser for a nested value. It is read-only if p is, or if editable is false.
func (p yamlParser) readOnlyUnless(editable bool) yamlParser {
	p.readOnly = p.readOnly || !editable
	return p
}

var (
	yamlProblem   = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
	unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)'`)

	// yamlBools matches the booleans of YAML 1.1, which is the version that Ansible uses. Its group matches the true ones.
	yamlBools = regexp.MustCompile(`^(?:(yes|Yes|YES|true|True|TRUE|on|On|ON)|no|No|NO|false|False|FALSE|off|Off|OFF)$`)
)

// root returns the root of the file's only document, or nil if the file is empty.
func (p yamlParser) root() (*yaml.Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(strings.Join(p.lines, "\n")))
	var root *yaml.Node
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, p.syntaxError(err)
		case isNull(document.Content[0]):
		case root != nil:
			return nil, p.at(&document).errorf("a second YAML document starts here, and Ansible reads only one")
		case document.Content[0].Kind != yaml.MappingNode:
			return nil, p.at(document.Content[0]).errorf("expected YAML of the form name: value")
		case expandedSize(&document, map[*yaml.Node]int{}) > maxNodes:
			return nil, p.at(&document).errorf("an alias refers to a value that contains it, or the aliases expand to more than %d values", maxNodes)
		default:
			root = document.Content[0]
		}
	}
}

func (p yamlParser) syntaxError(err error) error {
	// The library's error quotes the alias, which is usually a password that starts with an asterisk.
	if m := unknownAnchor.FindStringSubmatch(err.Error()); m != nil {
		line := slices.IndexFunc(p.lines, func(line string) bool { return strings.Contains(line, "*"+m[1]) })
		return Position{File: p.path, Line: line + 1}.errorf("an alias has no anchor; quote a value that starts with *")
	}
	at := Position{File: p.path, Line: 1}
	problem := err.Error()
	if m := yamlProblem.FindStringSubmatch(problem); m != nil {
		line, _ := strconv.Atoi(m[1])
		at.Line = max(line, 1)
		problem = m[2]
	}
	return at.errorf("not valid YAML: %s", problem)
}

// expandedSize counts the nodes of a value as if its aliases were expanded. The result is at most maxNodes+1. known caches
// the sizes of the nodes that have an anchor.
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

func (p yamlParser) at(n *yaml.Node) Position { return Position{File: p.path, Line: n.Line} }

func isNull(n *yaml.Node) bool { return yamldoc.IsNull(yamldoc.Resolve(n)) }

// entry is a key of a mapping, with its value.
type entry struct {
	name       string
	key, value *yaml.Node
}

// entries lists the keys of a mapping, including keys that are merged in with "<<". A repeated key has its last value, in
// the place of its first occurrence. As in Ansible, and unlike in yamldoc.Entries, a mapping's own key always overrides a
// merged key.
func entries(n *yaml.Node) []entry {
	var merged, own, list []entry
	for pair := range slices.Chunk(yamldoc.Resolve(n).Content, 2) {
		key, value := pair[0], pair[len(pair)-1]
		if key.Tag != "!!merge" {
			own = append(own, entry{name: yamldoc.Resolve(key).Value, key: key, value: value})
			continue
		}
		// The first of several merged mappings takes precedence, so it is added last.
		for _, source := range slices.Backward(yamldoc.MergeSources(value)) {
			merged = append(merged, entries(source)...)
		}
	}
	index := map[string]int{}
	for _, e := range append(merged, own...) {
		if i, ok := index[e.name]; ok {
			list[i] = e
		} else {
			index[e.name] = len(list)
			list = append(list, e)
		}
	}
	return list
}

func yamlValue(n *yaml.Node) any {
	n = yamldoc.Resolve(n)
	switch {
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
	case n.Style != 0: // A quoted, tagged or block scalar is a string.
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

// parseVars reads the variables in the value of an entry. At the top of a file, the entry has no key. If the entry is a
// host, siblings is the hosts mapping that contains it.
func (p yamlParser) parseVars(siblings *yaml.Node, owner entry) (*varBlock, error) {
	key, value := owner.key, owner.value
	b := &varBlock{vars: map[string]Var{}, position: p.at(value)}
	if key != nil {
		b.position = p.at(key)
	}
	if yamldoc.Resolve(value).Kind != yaml.MappingNode && !isNull(value) {
		return nil, b.position.errorf("expected variables of the form name: value")
	}
	for _, e := range entries(value) {
		b.vars[e.name] = Var{Value: yamlValue(e.value), Position: p.at(e.key)}
	}
	if !p.readOnly && isEditable(value) {
		b.editor = yamlBlock{lines: p.lines, key: key, value: value, siblings: siblings}
	}
	return b, nil
}

// isEditable reports whether a node is in block style, and is neither an alias nor an anchor.
func isEditable(n *yaml.Node) bool {
	return n.Kind != yaml.AliasNode && n.Anchor == "" && n.Style&yaml.FlowStyle == 0 && (n.Kind != yaml.ScalarNode || n.Value == "")
}

func (inv *Inventory) parseYAML(path string, lines []string) error {
	p := yamlParser{inv: inv, path: path, lines: lines}
	root, err := p.root()
	if root == nil {
		return err
	}
	return p.parseGroups(nil, root)
}

// parseGroups reads a mapping of groups. parent is nil at the top of the file.
func (p yamlParser) parseGroups(parent *group, n *yaml.Node) error {
	for _, e := range entries(n) {
		if yamldoc.Resolve(e.value).Kind != yaml.MappingNode && !isNull(e.value) {
			return p.at(e.key).errorf("the group %s must hold hosts, children or vars", e.name)
		}
		g := p.inv.ensureGroup(e.name)
		if parent != nil {
			parent.addChild(g, p.at(e.key))
		}
		for _, section := range entries(e.value) {
			editable := hasEditableEntry(n, e) && hasEditableEntry(e.value, section)
			if err := p.readOnlyUnless(editable).parseSection(g, section); err != nil {
				return err
			}
		}
	}
	return nil
}

// hasEditableEntry reports whether a mapping is editable and the entry is written in that mapping, rather than merged in
// with "<<". A merged key is recognized by its position, which is above the mapping or in another column.
func hasEditableEntry(n *yaml.Node, e entry) bool {
	return isEditable(n) && e.key.Line >= n.Line && e.key.Column == n.Column
}

// parseSection reads the hosts, children or vars of a group.
func (p yamlParser) parseSection(g *group, section entry) error {
	value := yamldoc.Resolve(section.value)
	switch {
	case !slices.Contains([]string{"hosts", "children", "vars"}, section.name):
		p.inv.Warnings = append(p.inv.Warnings,
			p.at(section.key).String()+": skipped, because a group holds only hosts, children and vars")
		return nil
	case isNull(value):
		return nil
	case section.name == "vars":
		b, err := p.parseVars(nil, section)
		g.blocks = append(g.blocks, b)
		return err
	case value.Kind == yaml.ScalarNode:
		// Ansible accepts a single name in place of a mapping with that key.
		value = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{value, {Kind: yaml.ScalarNode, Tag: "!!null"}}}
		p.readOnly = true
	case value.Kind != yaml.MappingNode:
		return p.at(section.key).errorf(
			"the %s of %s must be a mapping, with a colon after each name and no dash before it", section.name, g.name)
	}
	if section.name == "children" {
		return p.parseGroups(g, value)
	}
	return p.parseHosts(g, value)
}

func (p yamlParser) parseHosts(g *group, hosts *yaml.Node) error {
	for _, e := range entries(hosts) {
		names, err := expandHosts(e.name)
		if err != nil {
			return p.at(e.key).errorf("%w", err)
		}
		b, err := p.readOnlyUnless(hasEditableEntry(hosts, e)).parseVars(hosts, e)
		if err != nil {
			return err
		}
		if err := p.inv.addHosts(g, names, b); err != nil {
			return err
		}
	}
	return nil
}
