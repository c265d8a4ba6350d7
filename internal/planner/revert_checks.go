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
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/provider"
)

// checkRecords reports whether a revert can read every record that it needs. A damaged record that it does not need gives
// a warning. selected are the instances to restore, and layoutErr is the error from reading the recorded layout.
func checkRecords(d *draft.Draft, instances, selected []component.Instance, o RevertOptions, layoutErr error) bool {
	readable := true
	check := func(object cluster.Object, needed bool, alternative string) {
		_, err := edit.RecordOf(object)
		if err == nil {
			return
		}
		f := damagedRecordFinding(cluster.RefOf(object), err, alternative)
		if needed {
			readable = false
		} else {
			f.Severity = finding.Warning
		}
		d.CheckPhase().Report(f)
	}
	for _, in := range instances {
		if in.Object != nil {
			needed := slices.ContainsFunc(selected, func(other component.Instance) bool { return other.Object != nil && other.Ref() == in.Ref() })
			check(in.Object, needed, " Other components can be reverted meanwhile, with --only.")
		}
	}
	for _, kind := range []cluster.Kind{cluster.Nodes, cluster.Machines, cluster.MachineSets, cluster.Namespaces, cluster.Schedulers} {
		for _, object := range d.Cluster.Objects(kind) {
			check(object, o.All, "")
		}
	}
	if layoutErr == nil || !o.All {
		warnOfUnreadableLayouts(d)
		return readable
	}
	ref := cluster.RefOf(pool.ObjectsWithUnreadableRecord(d.Cluster)[0])
	d.CheckPhase().Report(rule.RecordDamaged.On(ref,
		"The recorded layout cannot be read, so the custom components that it defines cannot be found: "+phrase.EndSentence(layoutErr.Error()),
		finding.Advice("Apply the layout again with -f, which rewrites the annotation. If the layout defines no component, remove the annotation:").
			Then(finding.OC("annotate", ref, v1alpha1.PoolAnnotation+"-"))))
	return false
}

// damagedRecordFinding reports an undo record that cannot be read. alternative is an extra sentence for the fix, or "".
func damagedRecordFinding(object cluster.Ref, err error, alternative string) finding.Finding {
	fix := finding.Advicef("Restore the annotation from a backup of the object.%s Or remove the annotation, which loses the original values:", alternative)
	return rule.RecordDamaged.On(object, "The object's undo record cannot be read: "+phrase.EndSentence(err.Error()),
		fix.Then(finding.OC("annotate", object, v1alpha1.UndoAnnotation+"-")))
}

func warnOfUnreadableLayouts(d *draft.Draft) {
	for _, o := range pool.ObjectsWithUnreadableRecord(d.Cluster) {
		f := rule.RecordDamaged.On(cluster.RefOf(o), fmt.Sprintf("The annotation %s cannot be read, but this run does not need it.", v1alpha1.PoolAnnotation),
			finding.Advice("Apply the layout again with -f, which rewrites the annotation."))
		f.Severity = finding.Warning
		d.CheckPhase().Report(f)
	}
}

// withoutDamagedLayouts returns the cluster without the recorded layouts that cannot be read.
func withoutDamagedLayouts(s *cluster.Snapshot) *cluster.Snapshot {
	for _, o := range pool.ObjectsWithUnreadableRecord(s) {
		o, _ = o.DeepCopyObject().(cluster.Object)
		delete(o.GetAnnotations(), v1alpha1.PoolAnnotation)
		s = s.With(o)
	}
	return s
}

// checkComponentsReadable blocks a revert that would succeed without restoring a component that it could not read, or that
// would remove the nodes which such a component may still select.
func checkComponentsReadable(ph *draft.Phase, selected []component.Instance, o RevertOptions, released provider.Released) {
	for _, in := range lists.Filter(selected, func(in component.Instance) bool { return in.WhyIncomplete != "" }) {
		ph.MarkUnchecked(fmt.Sprintf("%s is not restored: %s", in.Name, in.WhyIncomplete), rule.PinnedWithoutRecord)
		fix := ph.AccessFix("its settings")
		managed := isManagedBy(ph.Plan.Layout)(in)
		switch {
		case managed && !in.Agent && !released.IsEmpty():
			ph.Refuse(componentRef(in), fix,
				"The infra nodes keep their labels and Machines, because this component may still select them and cannot be read: %s", in.WhyIncomplete)
		case len(o.Only) > 0, managed && ph.Cluster.Origin().Live:
			ph.Refuse(componentRef(in), fix.Then(finding.Advice("Other components can be reverted with --only.")),
				"The component cannot be restored, because it cannot be read: %s", in.WhyIncomplete)
		}
	}
}

// checkNodesReadable blocks a revert of the nodes if it cannot read the objects that must be restored before the Nodes. A Machine
// or MachineSet that is not restored would copy its labels and taints back to the Nodes. A default node selector that is not
// restored would select no node once the app label is gone.
func checkNodesReadable(ph *draft.Phase, released provider.Released) {
	hasMachine := func(n *corev1.Node) bool { return n.Annotations[cluster.MachineAnnotation] != "" }
	usesMachines := len(released.Adopted) > 0 || len(released.Created) > 0 || slices.ContainsFunc(released.Nodes, hasMachine)
	usesSelector := slices.ContainsFunc(ph.Cluster.Nodes(), func(n *corev1.Node) bool { return ph.HasEntries(n, draft.IsolationOwner) })
	needs := []struct {
		kind   cluster.Kind
		blocks bool
	}{
		{kind: cluster.Nodes, blocks: !released.IsEmpty()},
		{kind: cluster.Machines, blocks: usesMachines},
		{kind: cluster.MachineSets, blocks: usesMachines || slices.ContainsFunc(ph.Cluster.NodesWhere(cluster.HasInfraLabel), hasMachine)},
		{kind: cluster.Schedulers, blocks: usesSelector},
		{kind: cluster.Namespaces, blocks: usesSelector},
		{kind: cluster.MachineHealthChecks},
		{kind: cluster.MachineConfigPools},
		{kind: cluster.KubeletConfigs},
	}
	for _, need := range needs {
		reason := ph.WhyIncomplete("", need.kind)
		if reason == "" {
			continue
		}
		resource := need.kind.Resource
		if need.blocks {
			ph.Refuse(cluster.Ref{Kind: "Resource", Name: resource}, ph.AccessFix(resource),
				"The nodes are not reverted while the %s cannot be read: %s", resource, reason)
		} else {
			ph.MarkUnchecked(fmt.Sprintf("any %s that oc-infra created or changed are not reverted: %s", resource, reason), rule.UnsupportedCluster)
		}
	}
}
