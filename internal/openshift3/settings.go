package openshift3

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/source/inventory"
)

// The inventory's groups and variables that more than one file speaks of.
const (
	clusterGroup = "OSEv3"
	nodesGroup   = "nodes"

	labelsVar       = "openshift_node_labels"
	groupNameVar    = "openshift_node_group_name"
	groupsVar       = "openshift_node_groups"
	infraVar        = "openshift_hosted_infra_selector"
	routerVar       = "openshift_hosted_router_selector"
	registryVar     = "openshift_hosted_registry_selector"
	applicationsVar = "osm_default_node_selector"
)

// answer is a truth that a template may hide. The lesser of two is their "and", and the greater their "or".
type answer int

const (
	no answer = iota
	maybe
	yes
)

func sure(truth bool) answer {
	if truth {
		return yes
	}
	return no
}

func (a answer) not() answer { return yes - a }

// variable is a variable as a playbook would see it.
type variable struct {
	inventory.Var
	name    string
	defined bool
}

func (c *Cluster) variableOf(host, name string) variable {
	v, defined := c.inv.Var(host, name)
	v.Value = inventory.ParseCollection(v.Value)
	return variable{v, name, defined}
}

// setting returns the first of some cluster-wide variables that is defined.
func (c *Cluster) setting(names ...string) variable {
	for _, name := range names {
		if v := c.variableOf(c.lead, name); v.defined {
			return v
		}
	}
	return variable{name: names[0]}
}

func (v variable) String() string {
	if v.File == "" {
		return v.name
	}
	return fmt.Sprintf("%s (%s)", v.name, v.Position)
}

// hidden says why the variable's value is not known. It never quotes a template, which may hold a password.
func (v variable) hidden() string { return v.String() + " is a Jinja template or encrypted" }

// text returns a scalar that is known, or "".
func (v variable) text() string {
	if text, ok := inventory.FormatScalar(v.Value); ok && v.Value != nil && !inventory.IsUnresolved(text) {
		return text
	}
	return ""
}

// truth is Ansible's bool filter.
func (v variable) truth(byDefault bool) answer {
	switch {
	case !v.defined:
		return sure(byDefault)
	case inventory.IsUnresolved(v.Value):
		return maybe
	}
	return sure(slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(v.text())))
}

var releaseNumber = regexp.MustCompile(`^[-v]?[13]\.([0-9]{1,2})\b`) // Origin counted from 1.0 to 1.5, and then 3.6.

func (c *Cluster) readRelease(nodes []string) {
	grouped := slices.ContainsFunc(nodes, func(name string) bool { return c.variableOf(name, groupNameVar).defined })
	c.releaseUnknown = "the inventory sets no openshift_release"
	for _, name := range []string{"openshift_release", "openshift_image_tag", "openshift_pkg_version", "openshift_version"} {
		v := c.setting(name)
		if m := releaseNumber.FindStringSubmatch(v.text()); m != nil {
			c.release, _ = strconv.Atoi(m[1])
			c.releaseUnknown = ""
			if v.Value == json.Number("3.10") || v.Value == json.Number("3.1") && grouped {
				c.release = groupRelease
				c.warnings = append(c.warnings, v.String()+" is taken for 3.10, but Ansible reads it as the number 3.1: write v3.10")
			}
			return
		} else if inventory.IsUnresolved(v.Value) {
			c.releaseUnknown = v.hidden()
		} else if v.defined {
			c.releaseUnknown = v.String() + " names no release of OpenShift 3"
		}
	}
	if c.release = roleRelease; grouped {
		c.release = lastRelease
	}
	c.warnings = append(c.warnings, fmt.Sprintf("%s, so %s is assumed from the way that its hosts get their roles", c.releaseUnknown, c.version()))
}

// selector is a node selector. An empty one matches every host.
type selector struct {
	labels.Set
	// from is the variable that gives it, or that would.
	from variable
	// unknown says why it cannot be read, and malformed that the installer cannot either.
	unknown   string
	malformed bool
}

// syntax is how a variable spells a selector.
type syntax string

const (
	pairs      syntax = "'key=value'"
	dictionary syntax = "{'key': 'value'}"
)

func (s syntax) spell(set labels.Set) any {
	if s == pairs {
		return set.String()
	}
	values := map[string]any{}
	for key, value := range set {
		values[key] = value
	}
	return values
}

// selector reads the variable, or returns the default if it is not defined.
func (v variable) selector(want syntax, byDefault selector) selector {
	if !v.defined {
		if !byDefault.from.defined {
			byDefault.from = v
		}
		return byDefault
	}
	s := selector{Set: labels.Set{}, from: v}
	text, isText := v.Value.(string)
	entries, isDictionary := v.Value.(map[string]any)
	var err error
	switch {
	case inventory.IsUnresolved(v.Value):
		s.unknown = v.hidden()
	case v.Value == nil, isText && text == "":
	case isText && want == pairs:
		s.Set, err = labels.ConvertSelectorToLabelsMap(text)
		s.malformed = err != nil
	case isDictionary && want == dictionary:
		for key, value := range entries {
			s.Set[key], _ = inventory.FormatScalar(value)
		}
	default:
		s.malformed = true
	}
	if s.malformed {
		s.Set, s.unknown = nil, fmt.Sprintf("%s is not of the form %s", v, want)
	}
	return s
}

// open reports whether the selector is known to be empty.
func (s selector) open() bool { return s.unknown == "" && len(s.Set) == 0 }

// describe names a known selector and where it comes from.
func (s selector) describe() string {
	if !s.from.defined {
		return fmt.Sprintf("%s, the default of %s,", s.Set, s.from.name)
	}
	return fmt.Sprintf("%s, from %s,", s.Set, s.from)
}

func (c *Cluster) readInfraSelector() {
	standard := selector{Set: infraRegion}
	if c.usesGroups() {
		standard.Set = infraRole
	}
	c.infra = c.setting(infraVar).selector(pairs, standard)
	if c.installerInfra = c.infra; c.release < infraSelectorRelease {
		c.installerInfra = standard
	}
	if c.infra.open() {
		c.infra = standard
	}
}

// inferInfra looks for an infra label of the owner's own, if the standard one is on no host. Before there was a variable
// for it, it was named in the selectors of the router and the registry, and many inventories still do so.
func (c *Cluster) inferInfra() {
	if certain, possible := c.where(c.isInfra); c.infra.from.defined || len(certain)+len(possible) > 0 {
		return
	}
	router, registry := c.setting(routerVar).selector(pairs, selector{}), c.setting(registryVar).selector(pairs, selector{})
	if labels.Equals(router.Set, registry.Set) && strings.Contains(router.String(), "infra") {
		c.infra = router
	}
}
