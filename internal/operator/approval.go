package operator

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/apply"
	"github.com/infranodes/oc-infra/internal/approval"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
)

// maxPlanBytes keeps the InfraLayout well below etcd's limit on the size of an object.
const maxPlanBytes = 768 << 10

// planToApprove returns the value of status.plan, which is nil unless the approval is Manual and there is something to approve.
//
// The approved plan is kept in the status, so that it outlasts the operator's process. It stays there for as long as it covers
// what is left to do, as a saved plan does for `apply --plan`. The plan p may be nil.
func (s *reconcileState) planToApprove(p *plan.Plan) (*v1alpha1.PlanStatus, error) {
	published := s.layout.Status.Plan
	switch {
	case s.layout.Spec.Approval != v1alpha1.ApprovalManual, p != nil && p.Next() == nil:
		return nil, nil
	case p == nil:
		return published, nil
	}
	// Pausing the operator or changing a window must not withdraw an approval.
	wanted := s.layout.Spec.DeepCopy()
	wanted.Operation, wanted.ChangeControl = v1alpha1.Operation{}, v1alpha1.ChangeControl{}
	if published != nil && (published.Approved || published.Digest == s.layout.Annotations[v1alpha1.ApprovedPlanAnnotation]) {
		file, err := approval.Parse([]byte(published.Content))
		if err == nil && file.ContentDigest() == published.Digest && equality.Semantic.DeepEqual(file.Options().Layout, wanted) &&
			len(file.Violations(p)) == 0 {
			return &v1alpha1.PlanStatus{Digest: published.Digest, Approved: true, Content: published.Content}, nil
		}
	}
	if p.Blocked() || len(p.Steps()) == 0 {
		return nil, nil
	}
	file, err := approval.New(p, planner.Options{Layout: wanted})
	if err != nil {
		return nil, err
	}
	content, err := file.Marshal()
	if len(content) > maxPlanBytes {
		return nil, fmt.Errorf("it takes %d KiB; save it with oc infra plan --out, pause the operator, and apply it from the command line", len(content)>>10)
	}
	return &v1alpha1.PlanStatus{Digest: file.Digest, Content: string(content)}, err
}

// consumeApproval removes the annotation that `oc infra approve` wrote. The status must have recorded the approval, or shown
// it to be outdated. An annotation that stayed would approve the same repair again, whenever the same drift came back.
func (r *reconciler) consumeApproval(ctx context.Context, layout *v1alpha1.InfraLayout) error {
	digest, isSet := layout.Annotations[v1alpha1.ApprovedPlanAnnotation]
	if !isSet || layout.Spec.Mode != v1alpha1.ModeEnforce {
		return nil
	}
	patch := client.MergeFromWithOptions(layout.DeepCopy(), client.MergeFromWithOptimisticLock{})
	delete(layout.Annotations, v1alpha1.ApprovedPlanAnnotation)
	if err := r.client.Patch(ctx, layout, patch, client.FieldOwner(apply.FieldManager)); err != nil {
		return err
	}
	if published := layout.Status.Plan; published != nil && published.Approved && published.Digest == digest {
		r.state.event(nil, corev1.EventTypeNormal, "Approved", "Approve", "the plan "+digest+" has been approved")
	} else {
		r.state.event(nil, corev1.EventTypeWarning, "ApprovalOutdated", "Approve", "the approval of "+digest+" is ignored, because that is not the current plan")
	}
	return nil
}
