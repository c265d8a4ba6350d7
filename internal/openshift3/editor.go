package openshift3

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/source/inventory"
)

// editor decides which inventory variables a plan sets.
type editor struct {
	original *Cluster
	// current is the cluster as it would be with the assignments so far.
	current     *Cluster
	assignments []inventory.Assignment
}

// edit makes the chosen hosts infra nodes, keeps applications off the infra nodes, and pins the components to them.
func (e *editor) edit(chosen hostList) error {
	makeInfra := e.setNodeLabels
	if e.current.release.hasNodeGroups() {
		makeInfra = e.setNodeGroups
	}
	if err := makeInfra(chosen); err != nil {
		return err
	}
	if infra, _ := e.current.hosts.where(e.current.isInfra); len(infra) > 0 {
		e.setDefaultSelector()
		e.pinComponents()
	}
	return nil
}

func (e *editor) assign(assignments ...inventory.Assignment) {
	e.assignments = append(e.assignments, assignments...)
	// FromInventory fails only for an inventory without nodes, and assignments do not change the hosts.
	e.current, _ = FromInventory(e.original.vars.inventory.With(e.assignments...))
	// Keep the original infra selector. FromInventory may infer it from the selectors of the router and the registry, which
	// the assignments can change.
	e.current.infraSelector = e.original.infraSelector
}

func hostAssignment(h *host, name string, value any) inventory.Assignment {
	return inventory.Assignment{Host: h.Name, Name: name, Value: value, Group: nodesGroup}
}

func (vs *variables) globalAssignment(name string, value any) inventory.Assignment {
	return inventory.Assignment{Host: vs.firstHost, Name: name, Value: value, Group: clusterGroup, Shared: true}
}

// setNodeLabels makes hosts infra nodes through openshift_node_labels.
func (e *editor) setNodeLabels(chosen hostList) error {
	c := e.current
	var assignments []inventory.Assignment
	for _, h := range chosen {
		v := c.vars.ofHost(h.Name, labelsVar)
		hostLabels, ok := v.printableLabels()
		if !ok {
			return fmt.Errorf("cannot print a new value for %s, which holds a template or a secret: add %s to the labels of %s by hand",
				v, c.infraSelector, h.Name)
		}
		if _, compute := hostLabels[computeRole]; compute || h.matches(c.infraSelector) != yes {
			delete(hostLabels, computeRole)
			for key, value := range c.infraSelector.Set {
				hostLabels[key] = value
			}
			assignments = append(assignments, hostAssignment(h, labelsVar, hostLabels))
		}
	}
	// The installer of 3.9 gives the compute role to every host that its own infra selector does not match.
	if c.release.hasRoleLabels() && !labels.Equals(c.infraSelector.Set, c.installerInfraSelector.Set) {
		assignments = append(assignments, c.vars.globalAssignment(infraSelectorVar, c.infraSelector.String()))
	}
	e.assign(assignments...)
	return nil
}

// printableLabels returns a copy of the variable's dictionary of labels. It returns false if a plan cannot print the labels,
// because they come from a template or may hold a secret.
func (v variable) printableLabels() (map[string]any, bool) {
	entries, ok := v.Value.(map[string]any)
	if !ok {
		return map[string]any{}, !inventory.IsUnresolved(v.Value)
	}
	return maps.Clone(entries), printable(entries)
}

var secretPattern = regexp.MustCompile(`(?i)passw|secret|token|credential|://[^/\s]*@`)

// printable reports whether a plan may print a value: nothing in it is encrypted or looks like a password.
func printable(value any) bool { return !inventory.HasVaultOrMatch(value, secretPattern) }

// setNodeGroups makes hosts infra nodes through openshift_node_group_name. It defines a new group if none is suitable.
func (e *editor) setNodeGroups(chosen hostList) error {
	c := e.current
	groups := c.groups
	groups.list = slices.Clone(groups.list)
	var assignments []inventory.Assignment
	for _, h := range chosen {
		if h.matches(c.infraSelector) != yes || h.hasRole(computeRole) != no {
			groupName := groups.ensureInfraGroup(c.infraSelector, h.master, c.usesCRIO(h))
			assignments = append(assignments, hostAssignment(h, groupNameVar, groupName))
		}
	}
	if added := groups.list[len(c.groups.list):]; len(added) > 0 {
		// The default groups for CRI-O would double the length of the line, so they are printed only if a host uses one.
		keepCRIO := groups.from.defined || slices.ContainsFunc(c.hosts, c.usesCRIO)
		var entries []any
		for _, g := range groups.list {
			if keepCRIO || !strings.HasSuffix(g.name, crioSuffix) {
				entries = append(entries, g.entry)
			}
		}
		if groups.incomplete || len(groups.problems) > 0 || !printable(entries) {
			return fmt.Errorf("no node group fits, and a new value for %s cannot be printed: add a group with the labels %s, and plan again",
				groups.from, strings.Join(added[0].labels, ", "))
		}
		assignments = append(assignments, c.vars.globalAssignment(groupsVar, entries))
	}
	e.assign(assignments...)
	return nil
}

// usesCRIO reports whether the host's node group is named like a group for CRI-O.
func (c *Cluster) usesCRIO(h *host) bool {
	return strings.HasSuffix(c.vars.ofHost(h.Name, groupNameVar).text(), crioSuffix)
}

// ensureInfraGroup returns the name of a group that makes a host an infra node without the compute role. It prefers the
// group with the fewest labels, and adds a group if there is none.
func (groups *nodeGroups) ensureInfraGroup(infra selector, isMaster, usesCRIO bool) string {
	suitable := lists.Filter(groups.list, func(g nodeGroup) bool {
		h := groups.sampleHost(g)
		return h.matches(infra) == yes && h.hasRole(computeRole) == no && h.hasRole(cluster.MasterRole) == tristateOf(isMaster) &&
			strings.HasSuffix(g.name, crioSuffix) == usesCRIO
	})
	if len(suitable) > 0 {
		return slices.MinFunc(suitable, func(a, b nodeGroup) int { return len(a.labels) - len(b.labels) }).name
	}
	name := "node-config-infra"
	groupLabels := labels.Merge(infraRoleLabel, infra.Set)
	if isMaster {
		name = "node-config-master-infra"
		groupLabels[cluster.MasterRole] = "true"
	}
	suffix := ""
	if usesCRIO {
		suffix = crioSuffix
	}
	for groups.named(name+suffix) != nil {
		name += "-custom"
	}
	groups.list = append(groups.list, newNodeGroup(name+suffix, groupLabels))
	return name + suffix
}

// setDefaultSelector sets a default node selector that matches every current worker and no infra host.
func (e *editor) setDefaultSelector() {
	c := e.current
	unprotected, _ := c.infraOpenToApplications()
	workers, uncertain := c.hosts.where(func(h *host) tristate {
		return and(tristateOf(!h.master), c.isInfra(h).not(), h.canRun(c.defaultSelector))
	})
	if len(unprotected) == 0 || len(workers) == 0 || len(uncertain) > 0 {
		return
	}
	selectsOnlyWorkers := func(key, value string) bool {
		maySelectInfra := slices.ContainsFunc(c.hosts, func(h *host) bool { return and(c.isInfra(h), h.hasLabel(key, value)) != no })
		mayMissWorker := slices.ContainsFunc(workers, func(h *host) bool { return h.hasLabel(key, value) != yes })
		return !maySelectInfra && !mayMissWorker
	}
	// Only labels that describe a role are tried. A host name or a zone would not match the workers that are added later.
	for _, key := range slices.Concat([]string{computeRole, regionLabel}, slices.Sorted(maps.Keys(c.infraSelector.Set))) {
		if value, ok := workers[0].Labels[key]; ok && selectsOnlyWorkers(key, value) {
			e.assign(c.vars.globalAssignment(defaultSelectorVar, labels.Set{key: value}.String()))
			return
		}
	}
	if c.release.hasRoleLabels() {
		return // An infra host also has the compute role, and only the administrator knows whether that is intended.
	}
	e.selectWorkersByComputeRole(workers)
}

// selectWorkersByComputeRole gives the workers the compute role, and makes that role the default node selector. It changes
// nothing if the labels of one of the workers cannot be printed.
func (e *editor) selectWorkersByComputeRole(workers hostList) {
	c := e.current
	assignments := []inventory.Assignment{c.vars.globalAssignment(defaultSelectorVar, computeRoleLabel.String())}
	for _, h := range workers {
		hostLabels, ok := c.vars.ofHost(h.Name, labelsVar).printableLabels()
		if !ok {
			return
		}
		hostLabels[computeRole] = "true"
		assignments = append(assignments, hostAssignment(h, labelsVar, hostLabels))
	}
	e.assign(assignments...)
}

// pinComponents sets the infra selector on each placement that is malformed, empty or known to select other nodes.
func (e *editor) pinComponents() {
	c := e.current
	var assignments []inventory.Assignment
	for _, comp := range c.components {
		for _, p := range comp.placements {
			pin := c.pinOf(p)
			if !comp.shard && comp.unknown == "" && (p.malformed || pin == overview.NotPinned || pin == overview.PinnedElsewhere) {
				assignments = append(assignments, c.vars.globalAssignment(p.variable, p.syntax.format(c.infraSelector.Set)))
			}
		}
	}
	e.assign(assignments...)
}
