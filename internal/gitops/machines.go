package gitops

import (
	"fmt"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

var (
	createdLabelPath = edit.Label(v1alpha1.CreatedLabel)
	writtenOnPath    = edit.Annotation(v1alpha1.BindingAnnotation)
	poolSpecPath     = edit.Annotation(v1alpha1.PoolAnnotation)
	replicasPath     = edit.At("spec", "replicas")
	templatePath     = edit.At("spec", "template", "spec")
	nodeLabelsPath   = templatePath.Child("metadata", "labels")
	providerSpecPath = templatePath.Child("providerSpec", "value")
)

// addConfigPool adds the MachineConfigPool and the KubeletConfig that oc-infra creates. They are rendered with only the
// fields that oc-infra sets, because the API server and the controllers own the rest.
func (c *collector) addConfigPool() error {
	mcp := c.plan.After.Get(cluster.MachineConfigPools.Ref("", pool.ConfigPoolName))
	if mcp == nil || !pool.IsCreated(mcp) {
		return nil
	}
	if config := pool.KubeletCopy(c.plan.After); config != nil {
		if err := c.copyFields(config, waveConfigPool, created, createdLabelPath, writtenOnPath, edit.At("spec")); err != nil {
			return err
		}
	}
	return c.copyFields(mcp, waveConfigPool, created, createdLabelPath, writtenOnPath,
		edit.Label("pools.operator.machineconfiguration.openshift.io/"+pool.ConfigPoolName),
		edit.At("spec", "machineConfigSelector"), edit.At("spec", "nodeSelector"))
}

func (c *collector) addHealthChecks() error {
	for _, check := range c.plan.After.Objects(cluster.MachineHealthChecks) {
		if !pool.IsCreated(check) {
			continue
		}
		err := c.copyFields(check, waveHealthChecks, created, createdLabelPath, writtenOnPath,
			edit.At("spec", "selector"), edit.At("spec", "unhealthyConditions"), edit.At("spec", "maxUnhealthy"))
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) addMachineSets() error {
	for i, planned := range c.plan.Pools {
		layoutSetsReplicas := c.plan.Layout.Pools[i].Machines != nil
		for _, name := range planned.MachineSets {
			var err error
			if set := c.plan.After.MachineSet(name); pool.IsCreated(set) {
				err = c.addCreatedMachineSet(set)
			} else {
				err = c.addAdoptedMachineSet(set, planned, layoutSetsReplicas)
			}
			if err != nil {
				return fmt.Errorf("MachineSet %s: %w", name, err)
			}
		}
	}
	return nil
}

// addCreatedMachineSet renders a clone of the MachineSet. Cloning drops the API server's defaults, and the labels and
// annotations that controllers and Argo CD have added.
func (c *collector) addCreatedMachineSet(set *machinev1.MachineSet) error {
	template := set.Spec.Template.Spec
	options := machineset.Options{Name: set.Name, Replicas: pool.Replicas(set), NodeLabels: template.Labels, Taints: template.Taints}
	clone, _, err := machineset.Clone(set, options)
	if err != nil {
		return err
	}
	content, err := machineset.Manifest(clone)
	if err != nil {
		return err
	}
	value, _, _ := unstructured.NestedFieldNoCopy(content, providerSpecPath.Path...)
	provider, _ := value.(map[string]any)
	dropEmptyFields(provider)
	addWebhookEmptyFields(provider)
	if masked := machineset.MaskedFields(set); len(masked) > 0 {
		c.out.warn("MachineSet %s cannot create a machine, because the input masks %s in its providerSpec. Render from the live cluster.",
			set.Name, phrase.List(slices.Sorted(slices.Values(masked))))
	}
	cloned := &unstructured.Unstructured{Object: content}
	if err := c.copyFields(cloned, waveMachines, created, edit.At("metadata", "labels"), edit.At("spec")); err != nil {
		return err
	}
	return c.copyFields(set, waveMachines, created, createdLabelPath, writtenOnPath, poolSpecPath)
}

// addAdoptedMachineSet adds the fields that make an existing MachineSet create infra nodes.
func (c *collector) addAdoptedMachineSet(set *machinev1.MachineSet, p plan.Pool, layoutSetsReplicas bool) error {
	paths := []edit.Field{writtenOnPath, poolSpecPath, templatePath.Child("taints")}
	for key := range p.NodeLabels {
		paths = append(paths, nodeLabelsPath.Child(key))
	}
	if layoutSetsReplicas {
		paths = append(paths, replicasPath)
	}
	return c.copyFields(set, waveMachines, fragment, paths...)
}

// replicasAnnotation marks a MachineSet whose fragment has, or once had, spec.replicas.
const replicasAnnotation = "infranodes.dev/synced-replicas"

// keepReplicas keeps spec.replicas in a fragment after the layout has stopped setting it. Otherwise server-side apply would
// remove the field, and its default would scale the MachineSet to one machine.
func (c *collector) keepReplicas() error {
	for _, set := range c.plan.After.MachineSets() {
		m := c.find(cluster.RefOf(set))
		if m == nil || m.form != fragment {
			continue
		}
		_, setByLayout, _ := unstructured.NestedFieldNoCopy(m.Object, replicasPath.Path...)
		if !setByLayout && set.Annotations[replicasAnnotation] == "" {
			continue
		}
		m.scaledManually = !setByLayout
		m.annotate(replicasAnnotation, "true")
		if err := c.copyFields(set, m.wave, fragment, replicasPath); err != nil {
			return err
		}
	}
	return nil
}
