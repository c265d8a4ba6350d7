package planner

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/pool"
)

// newDraft starts a plan, and returns the cluster's component instances. Some objects have oc-infra's labels and annotations only
// because someone copied them from another object. The draft's cluster holds those objects without that metadata, so that the plan
// never deletes or restores an object that oc-infra did not write.
func newDraft(s *cluster.Snapshot, spec v1alpha1.InfraLayoutSpec) (*draft.Draft, []component.Instance) {
	s, unproven := pool.WithoutCopiedMetadata(s)
	copies := map[cluster.Ref]cluster.Object{}
	var findings []finding.Finding
	for _, u := range unproven {
		ref := cluster.RefOf(u.Object)
		confirm := finding.Advice("If oc-infra did write them on this object, confirm that:").
			Then(finding.OC("annotate", ref, "--overwrite", v1alpha1.BindingAnnotation+"="+pool.WrittenOnHash(u.Object)))
		copies[ref] = u.Object
		findings = append(findings, unprovenFinding(u, confirm))
	}
	instances := component.Instances(s, spec.Components)
	var cleaned []cluster.Object
	for _, in := range instances {
		if source := copiedFrom(in, instances); source != "" && copies[in.Ref()] == nil {
			u := pool.Unproven{Object: in.Object, Reason: "they were written for " + source + ", and copied from there"}
			copies[in.Ref()] = in.Object
			findings = append(findings, unprovenFinding(u, nil))
			cleaned = append(cleaned, pool.WithoutOwnMetadata(in.Object))
		}
	}
	if len(cleaned) > 0 {
		s = s.With(cleaned...)
		instances = component.Instances(s, spec.Components)
	}
	d := draft.New(s, spec, copies)
	d.CheckPhase().Report(findings...)
	return d, instances
}

// copiedFrom names the instance that an instance's undo record was copied from, or returns "". A record is a copy if each of its
// entries was written for another object of the same kind, as in an IngressController that began as a copy of the default one.
func copiedFrom(in component.Instance, instances []component.Instance) (source string) {
	if in.Object == nil {
		return ""
	}
	record, _ := edit.RecordOf(in.Object) // A damaged record is reported by the code that needs it.
	for _, e := range record.Fields {
		isOtherOwner := func(other component.Instance) bool {
			return other.Name == e.Owner && other.Object != nil && other.Ref() != in.Ref() && other.Kind.GroupKind() == in.Kind.GroupKind()
		}
		if !slices.ContainsFunc(instances, isOtherOwner) {
			return ""
		}
		source = e.Owner
	}
	return source
}

func unprovenFinding(u pool.Unproven, otherFix finding.Fix) finding.Finding {
	ref := cluster.RefOf(u.Object)
	fix := finding.Advice("If it is a copy, remove them:")
	if pool.IsCreated(u.Object) {
		fix = fix.Then(finding.OC("label", ref, v1alpha1.CreatedLabel+"-"))
	}
	var removals []string
	for _, key := range lists.Filter(pool.OwnAnnotations, labels.Set(u.Object.GetAnnotations()).Has) {
		removals = append(removals, key+"-")
	}
	if len(removals) > 0 {
		fix = fix.Then(finding.OC("annotate", ref, removals...))
	}
	return rule.OwnershipUnproven.On(ref, fmt.Sprintf("The object has oc-infra's labels or annotations, but %s. "+
		"They are ignored, so oc-infra neither deletes it nor restores anything in it.", u.Reason), fix.Then(otherFix))
}

// checkGitOpsOwners reports the objects that the plan changes although a GitOps tool manages them.
func checkGitOpsOwners(d *draft.Draft) {
	for _, ph := range d.Phases {
		for _, o := range ph.Modified {
			if owner := cluster.GitOpsOwner(o); owner != "" {
				ph.Report(rule.GitOpsOwned.On(cluster.RefOf(o), owner+" manages this object, and would undo the change.",
					finding.Advice("Make the change at its source. This writes it as files for Git:").Run("oc", "infra", "render", "--out", "infra")))
			}
		}
	}
}
