package approval

import (
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/redact"
)

// masked returns the step with its credentials hidden. A saved plan is passed around for review, and a refusal quotes
// it, so it approves that a credential is written but not its value.
func masked(step plan.Step) plan.Step {
	step.Body, step.Before = redact.Object(step.Body), redact.Object(step.Before)
	return step
}

// maskedObjection is objection for a Scope that hides credentials, or that has them in full as the first release saved it.
func (sc *Scope) maskedObjection(step plan.Step) string {
	reason := sc.objection(masked(step))
	if reason != "" && sc.objection(step) == "" {
		return ""
	}
	return reason
}
