package openshift3

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/source/inventory"
)

// draft is a cluster as the assignments so far leave it.
type draft struct {
	*Cluster
	before      *Cluster
	assignments []inventory.Assignment
}

func (d *draft) work(chosen []*host) error {
	if !d.Declared() {
		next := *d.Cluster
		next.hosts = slices.Clone(d.hosts)
		for _, h := range chosen {
			next.hosts[slices.Index(next.hosts, h)] = h.relabelled(d.infra.Set)
		}
		d.Cluster = &next
		return nil
	}
	promote := d.relabel
	if d.usesGroups() {
		promote = d.regroup
	}
	if err := promote(chosen); err != nil {
		return err
	}
	if infra, _ := d.where(d.isInfra); len(infra) > 0 {
		d.isolate()
		d.pinAll()
	}
	return nil
}

// assign adds assignments, and reads the cluster again.
func (d *draft) assign(assignments ...inventory.Assignment) {
	d.assignments = append(d.assignments, assignments...)
	// It was read once, and assignments add no host.
	d.Cluster, _ = fromInventory(d.before.inv.With(d.assignments...))
	// Setting the router's or the registry's selector must not change what infra was found to mean.
	d.infra = d.before.infra
}

func (d *draft) forHost(h *host, name string, value any) inventory.Assignment {
	return inventory.Assignment{Host: h.Name, Name: name, Value: value, Group: nodesGroup}
}

func (d *draft) forAll(name string, value any) inventory.Assignment {
	return inventory.Assignment{Host: d.lead, Name: name, Value: value, Group: clusterGroup, Shared: true}
}

// relabel makes hosts infra nodes by openshift_node_labels.
func (d *draft) relabel(chosen []*host) error {
	var assignments []inventory.Assignment
	for _, h := range chosen {
		own, ok := d.ownLabels(h)
		if !ok {
			return fmt.Errorf("cannot print %s again, since a template or a secret is in it: add %s to the labels of %s by hand", d.variableOf(h.Name, labelsVar), d.infra.Set, h.Name)
		}
		if _, compute := own[computeRole]; compute || h.matches(d.infra) != yes {
			delete(own, computeRole)
			for key, value := range d.infra.Set {
				own[key] = value
			}
			assignments = append(assignments, d.forHost(h, labelsVar, own))
		}
	}
	// 3.9 makes a compute node of whatever does not match its own idea of infra.
	if d.release >= roleRelease && !labels.Equals(d.infra.Set, d.installerInfra.Set) {
		assignments = append(assignments, d.forAll(infraVar, d.infra.String()))
	}
	d.assign(assignments...)
	return nil
}

// ownLabels returns a copy of a host's openshift_node_labels, and false if they cannot be printed again.
func (d *draft) ownLabels(h *host) (map[string]any, bool) {
	value := d.variableOf(h.Name, labelsVar).Value
	entries, ok := value.(map[string]any)
	if !ok {
		return map[string]any{}, !inventory.IsUnresolved(value)
	}
	return maps.Clone(entries), printable(value)
}

var secretWord = regexp.MustCompile(`(?i)passw|secret|token|credential|://[^/\s]*@`)

// printable reports whether a value can be written out again: nothing in it is encrypted, or looks like a password.
func printable(value any) bool {
	switch v := value.(type) {
	case inventory.Vault:
		return false
	case string:
		return !secretWord.MatchString(v)
	case []any:
		return !slices.ContainsFunc(v, func(item any) bool { return !printable(item) })
	case map[string]any:
		for key, item := range v {
			if !printable(key) || !printable(item) {
				return false
			}
		}
	}
	return true
}

// regroup makes hosts infra nodes by openshift_node_group_name, and defines a group for them if none fits.
func (d *draft) regroup(chosen []*host) error {
	gs := d.groups
	gs.list = slices.Clone(gs.list)
	var assignments []inventory.Assignment
	for _, h := range chosen {
		if h.matches(d.infra) == yes && h.has(computeRole, "true") == no {
			continue
		}
		g, found := d.infraGroup(gs, h.master, d.usesCRIO(h))
		if !found {
			gs.list = append(gs.list, g)
		}
		assignments = append(assignments, d.forHost(h, groupNameVar, g.name))
	}
	if len(gs.list) > len(d.groups.list) {
		var entries []any
		usesCRIO := slices.ContainsFunc(d.hosts, d.usesCRIO)
		for _, g := range gs.list {
			// The default groups for CRI-O double the line, and few use them.
			if gs.from.defined || usesCRIO || !strings.HasSuffix(g.name, crioSuffix) {
				entries = append(entries, g.entry)
			}
		}
		if added := gs.list[len(d.groups.list)]; gs.incomplete || len(gs.faults) > 0 || !printable(entries) {
			return fmt.Errorf("no node group fits, and %s cannot be printed again with one more: add a group with the labels %s, and plan again",
				gs.from, strings.Join(added.labels, ", "))
		}
		assignments = append(assignments, d.forAll(groupsVar, entries))
	}
	d.assign(assignments...)
	return nil
}

func (d *draft) usesCRIO(h *host) bool {
	return strings.HasSuffix(d.variableOf(h.Name, groupNameVar).text(), crioSuffix)
}

// infraGroup returns the plainest group that makes a host an infra node and no compute node, or else a new one.
func (d *draft) infraGroup(gs nodeGroups, master, crio bool) (_ nodeGroup, found bool) {
	fitting := slices.DeleteFunc(slices.Clone(gs.list), func(g nodeGroup) bool {
		h := gs.member(g)
		return h.matches(d.infra) != yes || h.has(computeRole, "true") != no || h.has(cluster.MasterRole, "true") != sure(master) ||
			strings.HasSuffix(g.name, crioSuffix) != crio
	})
	if len(fitting) > 0 {
		return slices.MinFunc(fitting, func(a, b nodeGroup) int { return len(a.labels) - len(b.labels) }), true
	}
	name, set, suffix := "node-config-infra", labels.Merge(infraRole, d.infra.Set), ""
	if master {
		name, set[cluster.MasterRole] = "node-config-master-infra", "true"
	}
	if crio {
		suffix = crioSuffix
	}
	for gs.named(name+suffix) != nil {
		name += "-custom"
	}
	return newGroup(name+suffix, set), false
}

// isolate sets a default node selector that matches the hosts on which applications run now, and no infra host.
func (d *draft) isolate() {
	exposed, _ := d.exposed()
	workers, unsure := d.where(func(h *host) answer { return min(sure(!h.master), d.isInfra(h).not(), h.takes(d.applications)) })
	if len(exposed) == 0 || len(workers) == 0 || len(unsure) > 0 {
		return
	}
	fits := func(key, value string) bool {
		infra, maybeInfra := d.where(func(h *host) answer { return min(d.isInfra(h), h.has(key, value)) })
		return len(infra)+len(maybeInfra) == 0 && !slices.ContainsFunc(workers, func(h *host) bool { return h.has(key, value) != yes })
	}
	// A label that names one host or one zone would shut out the next.
	for _, key := range slices.Concat([]string{computeRole, regionLabel}, slices.Sorted(maps.Keys(d.infra.Set))) {
		if value, ok := workers[0].Labels[key]; ok && fits(key, value) {
			d.assign(d.forAll(applicationsVar, labels.Set{key: value}.String()))
			return
		}
	}
	if d.release >= roleRelease {
		return // Some infra host has the compute role, and only its owner can say whether it should keep it.
	}
	assignments := []inventory.Assignment{d.forAll(applicationsVar, computeOnly.String())}
	for _, h := range workers {
		own, ok := d.ownLabels(h)
		if !ok {
			return
		}
		own[computeRole] = "true"
		assignments = append(assignments, d.forHost(h, labelsVar, own))
	}
	d.assign(assignments...)
}

// pinAll sends to the infra nodes each part that is known to go elsewhere, or nowhere.
func (d *draft) pinAll() {
	var assignments []inventory.Assignment
	for _, comp := range d.components {
		for _, p := range comp.parts {
			if pin := d.pin(p, d.land(p)); !comp.shard && comp.unknown == "" && (p.malformed || pin == overview.NotPinned || pin == overview.PinnedElsewhere) {
				assignments = append(assignments, d.forAll(p.variable, p.syntax.spell(d.infra.Set)))
			}
		}
	}
	d.assign(assignments...)
}
