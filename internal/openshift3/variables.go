package openshift3

import (
	"fmt"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/internal/source/inventory"
)

// The names of inventory groups and variables.
const (
	clusterGroup = "OSEv3"
	nodesGroup   = "nodes"

	labelsVar          = "openshift_node_labels"
	groupNameVar       = "openshift_node_group_name"
	groupsVar          = "openshift_node_groups"
	schedulableVar     = "openshift_schedulable"
	infraSelectorVar   = "openshift_hosted_infra_selector"
	routerVar          = "openshift_hosted_router_selector"
	routersVar         = "openshift_hosted_routers"
	registryVar        = "openshift_hosted_registry_selector"
	defaultSelectorVar = "osm_default_node_selector"
)

// tristate is a boolean that is "maybe" when it depends on a Jinja template or an encrypted value.
type tristate int

const (
	no tristate = iota
	maybe
	yes
)

// tristateOf converts a boolean to yes or no.
func tristateOf(b bool) tristate {
	if b {
		return yes
	}
	return no
}

// and is a logical AND: no if any value is no, otherwise maybe if any is maybe.
func and(values ...tristate) tristate { return slices.Min(values) }

// or is a logical OR: yes if any value is yes, otherwise maybe if any is maybe.
func or(values ...tristate) tristate { return slices.Max(values) }

// not swaps yes and no, and keeps maybe.
func (t tristate) not() tristate { return yes - t }

// variables looks up an inventory's variables as a playbook would see them.
type variables struct {
	inventory *inventory.Inventory
	// firstHost is the first master, or else the first node. Cluster-wide settings are read from its variables.
	firstHost string
}

func (vs *variables) ofHost(host, name string) variable {
	v, defined := vs.inventory.Var(host, name)
	v.Value = inventory.ParseCollection(v.Value)
	return variable{Var: v, name: name, defined: defined}
}

// global returns the first of the named cluster-wide variables that is defined.
func (vs *variables) global(names ...string) variable {
	for _, name := range names {
		if v := vs.ofHost(vs.firstHost, name); v.defined {
			return v
		}
	}
	return variable{name: names[0]}
}

// variable is an inventory variable, which may not be defined.
type variable struct {
	inventory.Var
	name    string
	defined bool
}

// String returns the variable's name and the place where it is set, but never its value.
func (v variable) String() string {
	if v.File == "" {
		return v.name
	}
	return fmt.Sprintf("%s (%s)", v.name, v.Position)
}

// whyUnknown explains a value that cannot be read. It does not quote the template, which may hold a password.
func (v variable) whyUnknown() string { return v.String() + " is a Jinja template or encrypted" }

// text returns the value if it is a readable scalar, and otherwise "".
func (v variable) text() string {
	if text, ok := inventory.FormatScalar(v.Value); ok && v.Value != nil && !inventory.IsUnresolved(text) {
		return text
	}
	return ""
}

// boolean converts the value as Ansible's bool filter does.
func (v variable) boolean(byDefault bool) tristate {
	switch {
	case !v.defined:
		return tristateOf(byDefault)
	case inventory.IsUnresolved(v.Value):
		return maybe
	}
	return tristateOf(slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(v.text())))
}
