package planner

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/pool"
)

// checkRecords reports whether a revert can read every record that it needs. Any other damaged record is a warning.
// layoutErr says why there is no recorded layout.
func (b *builder) checkRecords(picked []component.Instance, all bool, layoutErr error) bool {
	readable := true
	check := func(o cluster.Object, needed bool, otherwise string) {
		if _, err := edit.RecordOf(o); err != nil {
			f := recordDamaged.On(cluster.RefOf(o), "Its undo record cannot be read: "+sentence(err.Error()), finding.Advice(
				"Restore the annotation from a backup of the object."+otherwise+" Removing it gives up the original values:\n"+
					ocOn("annotate", o, v1alpha1.UndoAnnotation+"-")))

			if readable = readable && !needed; !needed {
				f.Severity = finding.Warning
			}
			b.raise(f)
		}
	}
	for _, in := range b.instances {
		if in.Object != nil {
			needed := slices.ContainsFunc(picked, func(other component.Instance) bool { return other.Object != nil && other.Ref() == in.Ref() })
			check(in.Object, needed, " Other components can be reverted meanwhile, with --only.")
		}
	}
	for _, kind := range []cluster.Kind{cluster.Nodes, cluster.Machines, cluster.MachineSets, cluster.Namespaces, cluster.Schedulers} {
		for _, o := range b.s.Objects(kind) {
			check(o, all, "")
		}
	}
	if layoutErr == nil || !all {
		b.warnOfUnreadableLayouts()
		return readable
	}
	o := pool.Unreadable(b.s)[0]
	b.raise(recordDamaged.On(cluster.RefOf(o), "The recorded layout cannot be read, so the components that the layout itself defines cannot be found: "+sentence(layoutErr.Error()), finding.Advice(

		"Apply the layout again with -f, which writes the annotation anew. If the layout defines no component, remove the annotation:\n"+
			ocOn("annotate", o, v1alpha1.PoolAnnotation+"-"))))
	return false
}

func (b *builder) warnOfUnreadableLayouts() {
	for _, o := range pool.Unreadable(b.s) {
		f := recordDamaged.On(cluster.RefOf(o), fmt.Sprintf("Its annotation %s cannot be read. This run does not need it.", v1alpha1.PoolAnnotation), finding.Advice(
			"Apply the layout again with -f, which writes the annotation anew."))

		f.Severity = finding.Warning
		b.raise(f)
	}
}

// withoutDamagedLayouts returns the cluster without the recorded layouts that cannot be read.
func withoutDamagedLayouts(s *cluster.Snapshot) *cluster.Snapshot {
	for _, o := range pool.Unreadable(s) {
		o, _ = o.DeepCopyObject().(cluster.Object)
		delete(o.GetAnnotations(), v1alpha1.PoolAnnotation)
		s = s.With(o)
	}
	return s
}

// checkUnreadComponents keeps a revert from reporting success without a component that it could not read, and from taking
// the nodes from under it.
func (b *builder) checkUnreadComponents(picked []component.Instance, o RevertOptions, leaving departure) {
	for _, in := range picked {
		if in.Unseen == "" {
			continue
		}
		b.unchecked(pinnedWithoutRecord, fmt.Sprintf("%s is not put back: %s", in.Name, in.Unseen))
		ref, fix := cluster.Ref{Kind: "Component", Name: in.Name}, b.sightFix("its settings")
		managed := component.LayoutSettingsFor(in, b.plan.Layout.Components).Manage
		switch {
		case managed && !in.Agent && !leaving.isEmpty():
			b.refuseOn(ref, "It may still be pinned to the infra nodes, so they keep their labels and machines. It cannot be read: "+sentence(in.Unseen), fix)
		case len(o.Only) > 0, managed && b.s.Origin().Live:
			b.refuseOn(ref, "It cannot be put back, because it cannot be read: "+sentence(in.Unseen), fix+" Other components can be reverted with --only.")
		}
	}
}

// checkSightOfNodes keeps a revert of the nodes from going ahead without the objects that it would have to restore first.
func (b *builder) checkSightOfNodes(leaving departure) {
	hasMachine := func(n *corev1.Node) bool { return n.Annotations[cluster.MachineAnnotation] != "" }
	isolated := slices.ContainsFunc(b.s.Nodes(), func(n *corev1.Node) bool { return len(b.recordOf(n).Of(ownedBy(isolationOwner))) > 0 })
	// The Machine API copies labels and taints back to a Node, and a default node selector needs the labels that it names.
	usesMachines := len(leaving.adopted)+len(leaving.created) > 0 || slices.ContainsFunc(leaving.nodes, hasMachine)
	for _, need := range []struct {
		kind   cluster.Kind
		blocks bool
	}{
		{cluster.Nodes, !leaving.isEmpty()},
		{cluster.Machines, usesMachines},
		{cluster.MachineSets, usesMachines || slices.ContainsFunc(b.s.NodesWhere(cluster.HasInfraLabel), hasMachine)},
		{cluster.Schedulers, isolated},
		{cluster.Namespaces, isolated},
		{cluster.MachineHealthChecks, false},
		{cluster.MachineConfigPools, false},
	} {
		if reason := b.s.Unseen(need.kind, ""); reason != "" && need.blocks {
			b.refuseOn(cluster.Ref{Kind: "Resource", Name: need.kind.Resource},
				fmt.Sprintf("The nodes are not reverted while the %s cannot be read: %s", need.kind.Resource, sentence(reason)), b.sightFix(need.kind.Resource))
		} else if reason != "" {
			b.unchecked(unsupportedCluster, fmt.Sprintf("any %s that oc-infra created or changed are left: %s", need.kind.Resource, reason))
		}
	}
}

// refuseOn blocks the plan from its first phase.
func (b *builder) refuseOn(ref cluster.Ref, message, fix string) {
	b.drafts[0].findings = append(b.drafts[0].findings, unsupportedCluster.On(ref, message, finding.Advice(fix)))
}
