package gitops

import (
	"fmt"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

var (
	createdAt    = edit.Label(v1alpha1.CreatedLabel)
	bindingAt    = edit.Annotation(v1alpha1.BindingAnnotation)
	recordAt     = edit.Annotation(v1alpha1.PoolAnnotation)
	replicasAt   = edit.At("spec", "replicas")
	templateAt   = edit.At("spec", "template", "spec")
	nodeLabelsAt = templateAt.Child("metadata", "labels")
	providerAt   = templateAt.Child("providerSpec", "value")
)

// Each of our objects is cut down to the fields that we create it with. The rest are the server's and its controllers'.

func (w *wanted) addConfigPool() error {
	mcp := w.plan.After.Get(cluster.MachineConfigPools.Ref("", pool.ConfigPoolName))
	if mcp == nil || !pool.IsCreated(mcp) {
		return nil
	}
	return w.take(mcp, waveConfigPool, created, createdAt, bindingAt, edit.Label("pools.operator.machineconfiguration.openshift.io/"+pool.ConfigPoolName),
		edit.At("spec", "machineConfigSelector"), edit.At("spec", "nodeSelector"))
}

func (w *wanted) addHealthChecks() error {
	for _, check := range w.plan.After.Objects(cluster.MachineHealthChecks) {
		if !pool.IsCreated(check) {
			continue
		}
		err := w.take(check, waveHealthChecks, created, createdAt, bindingAt,
			edit.At("spec", "selector"), edit.At("spec", "unhealthyConditions"), edit.At("spec", "maxUnhealthy"))
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *wanted) addMachineSets() error {
	for i, p := range w.plan.Pools {
		for _, name := range p.MachineSets {
			var err error
			if set := w.plan.After.MachineSet(name); pool.IsCreated(set) {
				err = w.addCreatedSet(set)
			} else {
				err = w.addAdoptedSet(set, p, w.plan.Layout.Pools[i].Machines != nil)
			}
			if err != nil {
				return fmt.Errorf("MachineSet %s: %w", name, err)
			}
		}
	}
	return nil
}

// addCreatedSet clones the set from itself, which sheds the API's defaults and the marks of controllers and of Argo CD.
func (w *wanted) addCreatedSet(set *machinev1.MachineSet) error {
	template := set.Spec.Template.Spec
	clone, _, err := machineset.Clone(set, machineset.Options{Name: set.Name, Replicas: pool.Replicas(set), NodeLabels: template.Labels, Taints: template.Taints})
	if err != nil {
		return err
	}
	content, err := machineset.Manifest(clone)
	if err != nil {
		return err
	}
	value, _, _ := unstructured.NestedFieldNoCopy(content, providerAt.Path...)
	provider, _ := value.(map[string]any)
	dropBlanks(provider)
	addStoredBlanks(provider)
	if masked := machineset.MaskedFields(set); len(masked) > 0 {
		w.out.warn("MachineSet %s cannot bring up a machine as written: the input masks %s in its providerSpec. Render from the cluster itself.",
			set.Name, phrase.List(slices.Sorted(slices.Values(masked))))
	}
	if err := w.take(&unstructured.Unstructured{Object: content}, waveMachines, created, edit.At("metadata", "labels"), edit.At("spec")); err != nil {
		return err
	}
	return w.take(set, waveMachines, created, createdAt, bindingAt, recordAt)
}

// addAdoptedSet takes what makes someone else's set an infra one. Its replicas are ours only if the layout counts them.
func (w *wanted) addAdoptedSet(set *machinev1.MachineSet, p plan.Pool, counted bool) error {
	marks := []edit.Field{bindingAt, recordAt, templateAt.Child("taints")}
	for key := range p.NodeLabels {
		marks = append(marks, nodeLabelsAt.Child(key))
	}
	if counted {
		marks = append(marks, replicasAt)
	}
	return w.take(set, waveMachines, fragment, marks...)
}

// replicasAnnotation is on a MachineSet whose fragment has, or once had, its replicas.
const replicasAnnotation = "infranodes.dev/synced-replicas"

// keepReplicas keeps replicas in a fragment after the layout has stopped counting them. Server-side apply would remove
// the field, and the default would scale the MachineSet to one machine.
func (w *wanted) keepReplicas() error {
	for _, set := range w.plan.After.MachineSets() {
		m := w.find(cluster.RefOf(set))
		if m == nil || m.form != fragment {
			continue
		}
		_, counted, _ := unstructured.NestedFieldNoCopy(m.Object, replicasAt.Path...)
		if !counted && set.Annotations[replicasAnnotation] == "" {
			continue
		}
		m.scaledByHand = !counted
		m.SetAnnotations(labels.Merge(m.GetAnnotations(), labels.Set{replicasAnnotation: "true"}))
		if err := w.take(set, m.wave, fragment, replicasAt); err != nil {
			return err
		}
	}
	return nil
}
