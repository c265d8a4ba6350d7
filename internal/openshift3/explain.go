package openshift3

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/explain"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// ExplainNode says why a host has its roles.
func (c *Cluster) ExplainNode(name string) (explain.Explanation, error) {
	h, err := c.hosts.find(name)
	if err != nil {
		return explain.Explanation{}, err
	}
	e := explain.Explanation{
		Object: h.ref(), Verdict: explain.Unknown,
		Summary:  "Its roles: " + cmp.Or(phrase.List(c.describeHost(h).Roles), "none that are known") + ".",
		Findings: slices.DeleteFunc(c.Audit().Findings, func(f finding.Finding) bool { return f.Object != h.ref() }),
	}
	roleVar := labelsVar
	if c.release.hasNodeGroups() {
		roleVar = groupNameVar
	}
	if c.hasInventory() && c.vars.ofHost(h.Name, roleVar).defined {
		e.Reasons = append(e.Reasons, fmt.Sprintf("It gets its labels through %s.", c.vars.ofHost(h.Name, roleVar)))
	}
	e.Reasons = append(e.Reasons, "Its labels: "+cmp.Or(strings.ReplaceAll(labels.Set(h.Labels).String(), ",", ", "), "none")+".")
	if c.isInfra(h) == maybe {
		e.Reasons = append(e.Reasons, "It may be an infra node, but "+c.whyUnknown(h, c.infraSelector)+".")
	} else if c.infraSelector.unknown == "" {
		e.Reasons = append(e.Reasons, "Infra nodes are those with "+c.infraSelector.String()+".")
	}
	e.Reasons = append(e.Reasons, "It is not known whether the node is billable, because "+notCounted+".")
	return e, nil
}
