package planner

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// checkStranded blocks a plan that removes, or takes the labels from, every node that some workload selects. Its pods may
// run on, but the next one could never be scheduled.
func (b *builder) checkStranded(after *cluster.Snapshot) {
	lostLabels := func(n *corev1.Node) bool {
		now := after.Node(n.Name)
		return now == nil || !matches(n.Labels, now)
	}
	if !slices.ContainsFunc(b.s.Nodes(), lostLabels) {
		return
	}
	b.begin(StageCheck, "selectors")
	nodes := after.Nodes()
	for _, kind := range []cluster.Kind{cluster.Deployments, cluster.StatefulSets, cluster.CronJobs} {
		if reason := b.s.Unseen(kind, ""); reason != "" {
			b.unchecked(audit.PlacementUnschedulable, reason)
		}
		for _, o := range after.Objects(kind) {
			if w, ok := cluster.AsWorkload(o); ok && w.Replicas > 0 {
				b.raiseIfStranded(w, nodes)
			}
		}
	}
}

// remainingNodes returns the nodes that the steps so far neither remove nor cordon for removal.
func (b *builder) remainingNodes() []*corev1.Node {
	return b.snapshot().NodesWhere(func(n *corev1.Node) bool {
		record, _ := edit.RecordOf(latest(b, n)) // We have not cordoned a node whose record is damaged.
		return len(record.Of(ownedBy(drainOwner))) == 0
	})
}

// raiseIfStranded reports whether a workload selects some of the present nodes, and none of those that remain.
func (b *builder) raiseIfStranded(w cluster.Workload, remaining []*corev1.Node) bool {
	selects := func(n *corev1.Node) bool { return cluster.Selects(&w.Template.Spec, n) }
	if slices.ContainsFunc(remaining, selects) {
		return false
	}
	selected := b.s.NodesWhere(selects)
	if len(selected) == 0 {
		return false
	}
	message := fmt.Sprintf("It selects only %s. This plan removes those nodes or their labels, so its pods would have no node.", phrase.Some(phrase.Names(selected)))
	fix := "Change its node selector or affinity first, or keep those nodes in the layout."
	if in, ok := b.withoutRecord[w.Ref()]; ok {
		message = fmt.Sprintf("%s It belongs to %s, which is still pinned to the infra nodes and has no undo record.", message, in.Name)
		fix = b.unpinFix(in)
	}
	b.raise(audit.PlacementUnschedulable.On(w.Ref(), message, finding.Advice(fix)))
	return true
}

// findPinnedWithoutRecord warns of the components that a revert leaves on the infra nodes for want of a record.
func (b *builder) findPinnedWithoutRecord(picked []component.Instance) {
	for _, in := range picked {
		parts := b.pinnedWithoutRecord(in)
		if len(parts) == 0 {
			continue
		}
		for _, i := range parts {
			for _, ref := range in.PlacementFields[i].Workloads {
				b.withoutRecord[ref] = in
			}
		}
		b.raise(pinnedWithoutRecord.On(in.Ref(), fmt.Sprintf("It still pins %s to the infra nodes, and has no undo record of where it ran before, so the revert leaves it there.", in.Name), finding.Advice(

			b.unpinFix(in))))
	}
}

// pinnedWithoutRecord returns the indexes of the parts that select infra nodes, and whose selectors have no entry in the
// undo record.
func (b *builder) pinnedWithoutRecord(in component.Instance) []int {
	if in.Unseen != "" || in.ConfigError != "" || in.Agent {
		return nil
	}
	placements, err := in.Placements()
	if err != nil {
		return nil
	}
	var parts []int
	entries := b.recordOf(in.Object).Of(ownedBy(in.Name))
	for i, part := range in.PlacementFields {
		if placements[i].PinnedToInfra() && !slices.ContainsFunc(entries, func(e edit.Entry) bool { return e.Equal(part.Selector) }) {
			parts = append(parts, i)
		}
	}
	return parts
}

// unpinFix returns the edit that takes the infra labels out of an instance's node selectors.
func (b *builder) unpinFix(in component.Instance) string {
	placements, _ := in.Placements() // pinnedWithoutRecord has read them.
	var changes []edit.Change
	var fields []string
	byHand := false
	for _, i := range b.pinnedWithoutRecord(in) {
		others := maps.Clone(placements[i].Selector)
		maps.DeleteFunc(others, func(key, _ string) bool {
			return key == cluster.InfraRole || key == cluster.LegacyRole || key == v1alpha1.PoolLabel
		})
		field := in.PlacementFields[i].Selector
		changes, fields = append(changes, edit.Change{Field: field, Unrecorded: true}), filter.AppendNew(fields, fieldName(field))
		// A patch of a YAML text would repeat all of it, credentials included.
		byHand = byHand || len(field.Inner) > 0 || len(others) > 0 || len(placements[i].Selector) == 0
	}
	if result, err := edit.Apply(in.Object, "", changes); err == nil && !byHand {
		if body, err := result.Patch(); err == nil {
			text, _ := json.Marshal(body) // It came from JSON.
			return "To unpin it, remove its node selector:\n" + ocOn("patch", in.Object, "--type=merge", "-p", string(text))
		}
	}
	return fmt.Sprintf("To unpin it, take the infra labels out of %s:\n%s", phrase.List(fields), ocOn("edit", in.Object))
}

func fieldName(f edit.Field) string {
	if len(f.Inner) > 0 {
		return strings.Join(f.Inner, ".")
	}
	return f.String()
}
