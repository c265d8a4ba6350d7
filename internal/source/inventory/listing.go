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
		offset, problem := int64(len(text)), "the JSON is incomplete"
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			offset, problem = syntax.Offset, "not valid JSON"
		} else if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			offset, problem = mistyped.Offset, "not what ansible-inventory --list prints"
		}
		return Position{path, 1 + strings.Count(text[:min(int(offset), len(text))], "\n")}.errorf("%s", problem)
	}
	at, hostvars := Position{File: path}, listing["_meta"].Hostvars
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
			b.hostCount, h.blocks = 1, append(h.blocks, b)
		}
	}
	return nil
}

func listedBlock(at Position, values map[string]any) *varBlock {
	b := &varBlock{vars: map[string]Var{}, position: at}
	for name, value := range values {
		b.vars[name] = Var{unwrap(value), at}
	}
	return b
}

// unwrap replaces the objects with which Ansible marks a value as encrypted, or as exempt from templating.
func unwrap(value any) any {
	switch v := value.(type) {
	case []any:
		for i := range v {
			v[i] = unwrap(v[i])
		}
	case map[string]any:
		if _, ok := v["__ansible_vault"]; ok {
			return Vault{}
		} else if text, ok := v["__ansible_unsafe"].(string); ok {
			return text
		}
		for key := range v {
			v[key] = unwrap(v[key])
		}
	}
	return value
}
