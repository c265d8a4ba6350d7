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

const (
	kibibyte = 1024
	// maxPlanBytes keeps the InfraLayout well below etcd's limit on the size of an object.
	maxPlanBytes = 768 * kibibyte
)

// planToApprove returns the value of status.plan. It is nil unless spec.approval is Manual and there is something to approve.
// p is nil if no plan could be made.
//
// An approved plan is kept in the status, so that the approval survives a restart of the operator. It stays there for as long
// as it covers the remaining steps, just as a saved plan does for `apply --plan`.
func (s *reconcileState) planToApprove(p *plan.Plan) (*v1alpha1.PlanStatus, error) {
	published := s.layout.Status.Plan
	switch {
	case s.layout.Spec.Approval != v1alpha1.ApprovalManual:
		return nil, nil
	case p == nil:
		return published, nil
	case p.Next() == nil:
		return nil, nil
	}
	// The operator's own settings are not part of the plan, so that pausing it or changing a window keeps the approval valid.
	spec := s.layout.Spec.DeepCopy()
	spec.Operation = v1alpha1.Operation{}
	spec.ChangeControl = v1alpha1.ChangeControl{}
	isApproved := published != nil && (published.Approved || published.Digest == s.layout.Annotations[v1alpha1.ApprovedPlanAnnotation])
	if isApproved && covers(published, spec, p) {
		return &v1alpha1.PlanStatus{Digest: published.Digest, Approved: true, Content: published.Content}, nil
	}
	if p.Blocked() || len(p.Steps()) == 0 {
		return nil, nil
	}
	file, err := approval.New(p, planner.Options{Layout: spec})
	if err != nil {
		return nil, err
	}
	content, err := file.Marshal()
	if err != nil {
		return nil, err
	}
	if len(content) > maxPlanBytes {
		return nil, fmt.Errorf("at %d KiB it is too large for the status; save it with oc infra plan --out, pause the operator, "+
			"and apply it from the command line", len(content)/kibibyte)
	}
	return &v1alpha1.PlanStatus{Digest: file.Digest, Content: string(content)}, nil
}

// covers reports whether the plan in the status is unedited, was made for this spec, and allows every step of p.
func covers(published *v1alpha1.PlanStatus, spec *v1alpha1.InfraLayoutSpec, p *plan.Plan) bool {
	file, err := approval.Parse([]byte(published.Content))
	return err == nil && file.ContentDigest() == published.Digest &&
		equality.Semantic.DeepEqual(file.Options().Layout, spec) && len(file.Violations(p)) == 0
}

// consumeApproval removes the annotation that `oc infra approve` wrote. If the annotation stayed, it would approve the same plan
// again whenever the same drift came back. Call it only after the status is written, which is where an approval is kept.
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
		r.state.recordEvent(nil, corev1.EventTypeNormal, "Approved", "Approve", "the plan "+digest+" has been approved")
	} else {
		r.state.recordEvent(nil, corev1.EventTypeWarning, "ApprovalOutdated", "Approve", "the approval of "+digest+" is ignored, because that is not the current plan")
	}
	return nil
}
