package machineapi

import (
	"fmt"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

// oc-infra and the cluster autoscaler never scale a MachineSet at the same time. Before oc-infra replaces or removes a Machine, it
// deletes the MachineAutoscaler that it created. Afterwards it creates the MachineAutoscaler again, from the bounds in an
// annotation of the MachineSet.
//
// Raising the MachineAutoscaler's minimum instead would keep the autoscaler from removing the extra Machine of a replacement. But
// it would also make the autoscaler add a Machine itself, both before oc-infra raises the replicas and after oc-infra lowers them.

var boundsField = edit.Annotation(v1alpha1.AutoscaleAnnotation)

// autoscaleChanges returns the changes that record a MachineSet's bounds, and that let the autoscaler scale it from zero. Nil
// bounds remove the record. set has its desired template, and resized says whether the plan changes its size.
func autoscaleChanges(d *draft.Draft, set *machinev1.MachineSet, bounds *pool.Bounds, resized bool) []edit.Change {
	if bounds == nil {
		return []edit.Change{{Field: boundsField, Unrecorded: true}}
	}
	changes := []edit.Change{{Field: boundsField, Value: bounds.String(), Unrecorded: true}}
	// A revert deletes a MachineSet that oc-infra created, so only an adopted one needs an undo record.
	isAdopted := !pool.IsCreated(set) && d.Cluster.MachineSet(set.Name) != nil
	annotate := func(key, value string) {
		change := edit.Change{Field: edit.Annotation(key), Unrecorded: !isAdopted}
		if value != "" { // A change without a value removes the annotation.
			change.Value = value
		}
		changes = append(changes, change)
	}
	scalesFromZero := bounds.Min == 0 && bounds.Max > 0
	capacity := machineset.Capacity(set)
	capacityIsMissing := scalesFromZero && !machineset.HasCapacity(set) && capacity != nil
	// The cluster autoscaler operator fills in the capacity annotations only once, so they are wrong after a resize.
	capacityIsStale := resized && (scalesFromZero || set.Annotations[machineset.CPUAnnotation] != "")
	if capacityIsMissing || capacityIsStale {
		annotate(machineset.CPUAnnotation, capacity[machineset.CPUAnnotation])
		annotate(machineset.MemoryAnnotation, capacity[machineset.MemoryAnnotation])
	}
	if !scalesFromZero {
		return changes
	}
	annotate(machineset.LabelsAnnotation, machineset.LabelsWithZone(d.Cluster, set))
	if capacity == nil && (resized || !machineset.HasCapacity(set)) {
		d.Note("The size of the machines of MachineSet %s is not known, so the autoscaler can add its first machine only once the "+
			"platform or you have set its annotations %s and %s.", set.Name, machineset.CPUAnnotation, machineset.MemoryAnnotation)
	}
	return changes
}

// ownAutoscaler returns the MachineAutoscaler that oc-infra created for a MachineSet. It returns nil if there is none, or if an
// earlier step of the plan deletes it.
func ownAutoscaler(d *draft.Draft, set string) cluster.Object {
	if o := d.Cluster.Get(pool.AutoscalerRef(set)); o != nil && pool.IsCreated(o) && !d.IsDeleted(o) {
		return o
	}
	return nil
}

// updateAutoscalers gives the pool's MachineAutoscalers their new bounds, and deletes those that are no longer wanted. This is
// done in the phase that raises the replicas, so that the autoscaler does not remove the new machines again.
func updateAutoscalers(ph *draft.Phase, p *pool.Pool) {
	for _, set := range p.Sets {
		if set.Existing != nil && p.Machines != nil && p.Machines.Autoscale != nil && set.Bounds == nil {
			ph.Note("MachineSet %s is scaled by %s, which oc-infra did not create and leaves as it is. Its bounds count towards the "+
				"min and max of pool %s. Remove it if you want oc-infra to set the MachineSet's bounds.", set.Name, pool.OtherAutoscaler(ph.Cluster, set.Existing), p.Name)
		}
		autoscaler := ownAutoscaler(ph.Draft, set.Name)
		bounds := ptr.Deref(set.Bounds, pool.Bounds{})
		switch {
		case autoscaler == nil || autoscaler.GetDeletionTimestamp() != nil:
		case bounds.Max == 0:
			ph.Delete(cluster.MachineAutoscalers, autoscaler, "no longer wanted")
		default:
			ph.Patch(cluster.MachineAutoscalers, autoscaler, "", "scale "+describeBounds(bounds),
				edit.Change{Field: edit.At("spec", "minReplicas"), Value: bounds.Min, Unrecorded: true},
				edit.Change{Field: edit.At("spec", "maxReplicas"), Value: bounds.Max, Unrecorded: true},
				edit.Change{Field: edit.At("spec", "scaleTargetRef"), Value: scaleTargetRef(set.Name), Unrecorded: true})
		}
	}
}

func describeBounds(b pool.Bounds) string {
	return fmt.Sprintf("between %d and %d replicas", b.Min, b.Max)
}

func scaleTargetRef(set string) map[string]any {
	return map[string]any{"apiVersion": cluster.MachineSets.GroupVersion().String(), "kind": cluster.MachineSets.Kind, "name": set}
}

// stopAutoscaler plans to delete oc-infra's MachineAutoscaler of a MachineSet, if there is one, and waits until the cluster
// autoscaler no longer scales the MachineSet.
func stopAutoscaler(d *draft.Draft, stage plan.Stage, name, summary string) {
	alreadyPlanned := slices.ContainsFunc(d.Phases, func(ph *draft.Phase) bool { return ph.Task == plan.StopAutoscaler && ph.Target == name })
	if alreadyPlanned {
		return
	}
	ref := pool.AutoscalerRef(name)
	set := d.Cluster.MachineSet(name)
	existing := d.Cluster.Get(ref)
	if existing != nil && !pool.IsCreated(existing) {
		return
	}
	hasAutoscalerAnnotations := set != nil && set.Annotations[cluster.AutoscalerOwnerAnnotation] == ref.Path()
	bounds, _ := pool.RecordedBounds(set)
	whyIncomplete := d.WhyIncomplete("", cluster.MachineAutoscalers)
	mayExistUnread := whyIncomplete != "" && bounds.Max > 0
	if existing == nil && !hasAutoscalerAnnotations && !mayExistUnread {
		return
	}
	ph := d.BeginPhase(stage, plan.StopAutoscaler, name)
	switch {
	case existing != nil:
		if autoscaler := ownAutoscaler(d, name); autoscaler != nil && autoscaler.GetDeletionTimestamp() == nil {
			ph.Delete(cluster.MachineAutoscalers, autoscaler, summary)
		}
		ph.Deleted.Insert(ref)
		ph.Wait(plan.OperatorPending.Gate(checkAutoscalerOperator, "MachineAutoscaler %s is being deleted", ref.Name))
	case whyIncomplete != "":
		ph.Refuse(cluster.RefOf(set), ph.AccessFix(cluster.MachineAutoscalers.Resource),
			"The MachineSet's MachineAutoscaler has to be deleted first, and it cannot be read: %s", whyIncomplete)
	default:
		fix := finding.Advice("If the MachineAutoscaler was deleted without its finalizer, remove the annotations that it left:").
			Then(finding.OC("annotate", cluster.RefOf(set),
				cluster.AutoscalerOwnerAnnotation+"-", cluster.AutoscalerMinAnnotation+"-", cluster.AutoscalerMaxAnnotation+"-"))
		ph.Wait(plan.OperatorPending.Gate(fix, "MachineSet %s still has the autoscaler's annotations", name))
	}
}

var checkAutoscalerOperator = finding.Advice("Check that the cluster autoscaler operator is running:").
	Run("oc", "get", "clusteroperator", "cluster-autoscaler")

// startAutoscaler plans to create a MachineSet's MachineAutoscaler, unless it exists, and waits until its bounds are in force.
// If bounds.Max is 0, the MachineSet is not to be autoscaled, and startAutoscaler stops the autoscaler instead.
func startAutoscaler(d *draft.Draft, stage plan.Stage, name string, bounds pool.Bounds) {
	if bounds.Max == 0 {
		stopAutoscaler(d, stage, name, "no longer wanted")
		return
	}
	ref := pool.AutoscalerRef(name)
	if autoscaler := ownAutoscaler(d, name); autoscaler != nil && autoscaler.GetDeletionTimestamp() != nil {
		stopAutoscaler(d, stage, name, "") // The deletion has to finish before the name can be used again.
	}
	ph := d.BeginPhase(stage, plan.StartAutoscaler, name)
	existing := d.Cluster.Get(ref)
	whyIncomplete := d.WhyIncomplete("", cluster.MachineAutoscalers)
	switch {
	case existing != nil && !pool.IsCreated(existing):
		ph.Refuse(ref, finding.Advice("Create that MachineAutoscaler again under another name."),
			"oc-infra did not create this MachineAutoscaler, but needs the same name for the MachineAutoscaler of MachineSet %s.", name)
	case ownAutoscaler(d, name) != nil:
		if set := d.Cluster.MachineSet(name); set != nil {
			if active, _ := pool.ActiveBounds(set); active != bounds {
				ph.Wait(plan.OperatorPending.Gate(checkAutoscalerOperator, "MachineSet %s does not have the bounds of its MachineAutoscaler yet", name))
			}
		}
	case existing == nil && whyIncomplete != "" && d.Cluster.Origin().Live:
		ph.Refuse(cluster.MachineSets.Ref(cluster.MachineNamespace, name), ph.AccessFix(cluster.MachineAutoscalers.Resource),
			"The MachineSet is to be autoscaled, and the MachineAutoscalers cannot be read: %s", whyIncomplete)
	case existing == nil && whyIncomplete != "":
		ph.MarkUnchecked("no MachineAutoscaler is planned, because it may exist already: "+whyIncomplete, rule.UnsupportedCluster)
	default:
		ph.Deleted.Delete(ref)
		ph.Create(cluster.MachineAutoscalers, map[string]any{
			"apiVersion": ref.APIVersion, "kind": ref.Kind,
			"metadata": map[string]any{"namespace": ref.Namespace, "name": ref.Name},
			"spec":     map[string]any{"minReplicas": int64(bounds.Min), "maxReplicas": int64(bounds.Max), "scaleTargetRef": scaleTargetRef(name)},
		}, "scale "+describeBounds(bounds))
	}
}

// releaseAutoscalers plans to delete oc-infra's MachineAutoscalers, and its recorded bounds, for every MachineSet that is in no
// pool. inPools holds the pools' MachineSets by name. deleted are the MachineSets that the plan goes on to delete.
func releaseAutoscalers(d *draft.Draft, stage plan.Stage, inPools map[string]*machinev1.MachineSet, deleted []cluster.Object) {
	for _, set := range d.Cluster.MachineSets() {
		if inPools[set.Name] != nil {
			continue
		}
		stopAutoscaler(d, stage, set.Name, "no longer wanted")
		if set.Annotations[v1alpha1.AutoscaleAnnotation] != "" && !slices.Contains(deleted, cluster.Object(set)) {
			d.BeginPhase(stage, plan.RemoveBounds, set.Name).
				Patch(cluster.MachineSets, set, "", "remove the recorded bounds", edit.Change{Field: boundsField, Unrecorded: true})
		}
	}
	for _, autoscaler := range d.Cluster.Objects(cluster.MachineAutoscalers) {
		if name := pool.AutoscalerTarget(autoscaler); inPools[name] == nil && d.Cluster.MachineSet(name) == nil {
			stopAutoscaler(d, stage, name, "its MachineSet is gone")
		}
	}
}
