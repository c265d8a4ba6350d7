package gitops

import (
	"cmp"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

// addAutoscalers adds the MachineAutoscalers that oc-infra creates. It also adds the annotations that autoscaling needs to the
// manifests of their MachineSets.
func (c *collector) addAutoscalers() error {
	for _, set := range c.plan.After.MachineSets() {
		bounds, recorded := pool.RecordedBounds(set)
		m := c.find(cluster.RefOf(set))
		if !recorded || m == nil {
			continue
		}
		paths := []edit.Field{edit.Annotation(v1alpha1.AutoscaleAnnotation)}
		// To scale up from zero, the autoscaler has no Node to look at, and reads the size and labels from these annotations.
		if bounds.Min == 0 && bounds.Max > 0 {
			paths = append(paths, edit.Annotation(machineset.CPUAnnotation), edit.Annotation(machineset.MemoryAnnotation),
				edit.Annotation(machineset.LabelsAnnotation))
		}
		if err := c.copyFields(set, m.wave, m.form, paths...); err != nil {
			return err
		}
		if err := c.addAutoscaler(set, m, bounds); err != nil {
			return err
		}
		// The platform's controller rewrites this list in any order. Sorting it keeps the file the same from render to render.
		if nodeLabels := m.GetAnnotations()[machineset.LabelsAnnotation]; nodeLabels != "" {
			sorted := slices.Sorted(strings.SplitSeq(nodeLabels, ","))
			m.annotate(machineset.LabelsAnnotation, strings.Join(sorted, ","))
		}
	}
	return nil
}

func (c *collector) addAutoscaler(set *machinev1.MachineSet, setManifest *manifest, bounds pool.Bounds) error {
	if bounds.Max == 0 {
		return nil
	}
	// The file gets the minimum as its replicas, so that it does not change when the autoscaler scales the MachineSet. On GCP
	// it keeps the current replicas, because a sync there writes even the ignored fields, and would scale down to the minimum.
	if setManifest.providerKind() != gcpProvider {
		if err := unstructured.SetNestedField(setManifest.Object, int64(bounds.Min), replicasPath.Path...); err != nil {
			return err
		}
	}
	autoscaler := c.plan.After.Get(pool.AutoscalerRef(set.Name))
	if autoscaler == nil || !pool.IsCreated(autoscaler) {
		c.out.warn("The MachineAutoscaler of MachineSet %s is missing from the files: %s.", set.Name,
			cmp.Or(c.plan.Before.WhyIncomplete(cluster.MachineAutoscalers, ""), "the plan does not create it"))
		return nil
	}
	if err := c.copyFields(autoscaler, waveAutoscalers, created, createdLabelPath, writtenOnPath, edit.At("spec")); err != nil {
		return err
	}
	c.find(cluster.RefOf(autoscaler)).resource = cluster.MachineAutoscalers.Resource
	return nil
}

// isAutoscaled reports whether an autoscaler decides a MachineSet's replicas, or will once the files are synced.
func isAutoscaled(set *machinev1.MachineSet) bool {
	bounds, _ := pool.RecordedBounds(set)
	return set != nil && (bounds.Max > 0 || pool.IsAutoscaled(set))
}
