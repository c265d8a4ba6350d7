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

// addAutoscalers adds the MachineAutoscalers that oc-infra creates, and what they need to the manifests of their MachineSets.
func (c *collector) addAutoscalers() error {
	for _, set := range c.plan.After.MachineSets() {
		bounds, recorded := pool.RecordedBounds(set)
		m := c.find(cluster.RefOf(set))
		if !recorded || m == nil {
			continue
		}
		paths := []edit.Field{edit.Annotation(v1alpha1.AutoscaleAnnotation)}
		if bounds.Min == 0 && bounds.Max > 0 {
			paths = append(paths, edit.Annotation(machineset.CPUAnnotation), edit.Annotation(machineset.MemoryAnnotation),
				edit.Annotation(machineset.LabelsAnnotation))
		}
		if err := cmp.Or(c.copyFields(set, m.wave, m.form, paths...), c.addAutoscaler(set, m, bounds)); err != nil {
			return err
		}
		// The platform's controller rewrites this list, in any order.
		if annotations := m.GetAnnotations(); annotations[machineset.LabelsAnnotation] != "" {
			annotations[machineset.LabelsAnnotation] = strings.Join(slices.Sorted(strings.SplitSeq(annotations[machineset.LabelsAnnotation], ",")), ",")
			m.SetAnnotations(annotations)
		}
	}
	return nil
}

func (c *collector) addAutoscaler(set *machinev1.MachineSet, ofSet *manifest, bounds pool.Bounds) error {
	if bounds.Max == 0 {
		return nil
	}
	// With the minimum, the file stays the same while the autoscaler works. On GCP a sync writes the file's replicas, so the file
	// has the present number.
	if kind, _, _ := unstructured.NestedString(ofSet.Object, providerSpecPath.Child("kind").Path...); kind != gcpProvider {
		if err := unstructured.SetNestedField(ofSet.Object, int64(bounds.Min), replicasPath.Path...); err != nil {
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
