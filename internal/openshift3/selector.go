package openshift3

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/source/inventory"
)

// selector is a node selector. An empty one matches every host.
type selector struct {
	labels.Set
	// from is the variable that sets the selector. If that is not defined, the selector is the installer's default.
	from variable
	// unknown says why the selector cannot be read.
	unknown string
	// malformed is true if the installer cannot read the selector either.
	malformed bool
}

// selectorSyntax is the form in which a variable holds a selector. Its value is the example that messages show.
type selectorSyntax string

const (
	stringSyntax     selectorSyntax = "'key=value'"
	dictionarySyntax selectorSyntax = "{'key': 'value'}"
)

// format returns labels as the value of a variable with this syntax.
func (s selectorSyntax) format(set labels.Set) any {
	if s == stringSyntax {
		return set.String()
	}
	values := map[string]any{}
	for key, value := range set {
		values[key] = value
	}
	return values
}

// parseSelector parses the variable as a node selector, or returns the default if the variable is not defined.
func (v variable) parseSelector(syntax selectorSyntax, byDefault selector) selector {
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
		s.unknown = v.whyUnknown()
	case v.Value == nil, isText && text == "":
		// The selector is empty.
	case isText && syntax == stringSyntax:
		s.Set, err = labels.ConvertSelectorToLabelsMap(text)
		s.malformed = err != nil
	case isDictionary && syntax == dictionarySyntax:
		for key, value := range entries {
			s.Set[key], _ = inventory.FormatScalar(value)
		}
	default:
		s.malformed = true
	}
	if s.malformed {
		s.Set = nil
		s.unknown = fmt.Sprintf("%s is not of the form %s", v, syntax)
	}
	return s
}

func (s selector) isEmpty() bool { return s.unknown == "" && len(s.Set) == 0 }

// describe returns the selector and its variable, for the middle of a sentence.
func (s selector) describe() string {
	if !s.from.defined {
		return fmt.Sprintf("%s, the default of %s,", s.Set, s.from.name)
	}
	return fmt.Sprintf("%s, from %s,", s.Set, s.from)
}

func (c *Cluster) readSelectors() {
	// These are the installer's defaults for the infra selector and for the default node selector.
	standardInfra := selector{Set: infraRegionLabel}
	standardDefault := selector{}
	if c.release.hasNodeGroups() {
		standardInfra.Set = infraRoleLabel
	}
	if c.release.hasRoleLabels() {
		standardDefault.Set = computeRoleLabel
	}
	c.defaultSelector = c.vars.global(defaultSelectorVar).parseSelector(stringSyntax, standardDefault)
	c.infraSelector = c.vars.global(infraSelectorVar).parseSelector(stringSyntax, standardInfra)
	c.installerInfraSelector = c.infraSelector
	if c.release.minor < infraSelectorRelease {
		c.installerInfraSelector = standardInfra
	}
	if c.infraSelector.isEmpty() {
		c.infraSelector = standardInfra
	}
}

// inferInfraSelector looks for a custom infra label if no host has the standard one. Before 3.7 such a label could be
// named only in the selectors of the router and the registry, and many later inventories still name it there.
func (c *Cluster) inferInfraSelector() {
	if certain, uncertain := c.hosts.where(c.isInfra); c.infraSelector.from.defined || len(certain)+len(uncertain) > 0 {
		return
	}
	router := c.vars.global(routerVar).parseSelector(stringSyntax, selector{})
	registry := c.vars.global(registryVar).parseSelector(stringSyntax, selector{})
	if labels.Equals(router.Set, registry.Set) && strings.Contains(router.String(), "infra") {
		c.infraSelector = router
	}
}
