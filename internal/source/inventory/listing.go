package inventory

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
)

// listedGroup is a group, or the "_meta" entry, in the output of `ansible-inventory --list`.
type listedGroup struct {
	Hosts, Children []string
	// Vars is present only with --export.
	Vars     map[string]any
	Hostvars map[string]map[string]any
}

func (inv *Inventory) parseListing(path, text string) error {
	var listing map[string]listedGroup
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&listing); err != nil {
		return listingError(path, text, err)
	}
	at := Position{File: path}
	hostvars := listing["_meta"].Hostvars
	delete(listing, "_meta")
	for _, name := range slices.Sorted(maps.Keys(listing)) {
		g := inv.ensureGroup(name)
		g.blocks = append(g.blocks, listedBlock(at, listing[name].Vars))
		for _, child := range listing[name].Children {
			g.addChild(inv.ensureGroup(child), at)
		}
		if err := inv.addHosts(g, listing[name].Hosts, &varBlock{position: at}); err != nil {
			return err
		}
	}
	for name, vars := range hostvars {
		if h := inv.hosts[name]; h != nil {
			b := listedBlock(at, vars)
			b.hostCount = 1
			h.blocks = append(h.blocks, b)
		}
	}
	return nil
}

// listingError describes a JSON error without the library's message, which may quote the input.
func listingError(path, text string, err error) error {
	errorAt := func(offset int64, problem string) error {
		line := 1 + strings.Count(text[:min(int(offset), len(text))], "\n")
		return Position{File: path, Line: line}.errorf("%s", problem)
	}
	if syntaxErr, ok := errors.AsType[*json.SyntaxError](err); ok {
		return errorAt(syntaxErr.Offset, "not valid JSON")
	}
	if typeErr, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return errorAt(typeErr.Offset, "not what ansible-inventory --list prints")
	}
	return errorAt(int64(len(text)), "the JSON is incomplete")
}

func listedBlock(at Position, values map[string]any) *varBlock {
	b := &varBlock{vars: map[string]Var{}, position: at}
	for name, value := range values {
		b.vars[name] = Var{Value: unwrapAnsibleValue(value), Position: at}
	}
	return b
}

// unwrapAnsibleValue replaces the wrapper objects in the output of ansible-inventory: an encrypted value becomes a Vault,
// and a string that is exempt from templating becomes a plain string.
func unwrapAnsibleValue(value any) any {
	switch v := value.(type) {
	case []any:
		for i := range v {
			v[i] = unwrapAnsibleValue(v[i])
		}
	case map[string]any:
		if _, ok := v["__ansible_vault"]; ok {
			return Vault{}
		} else if text, ok := v["__ansible_unsafe"].(string); ok {
			return text
		}
		for key := range v {
			v[key] = unwrapAnsibleValue(v[key])
		}
	}
	return value
}
