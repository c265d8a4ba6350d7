package operator

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

// The reasons of the conditions. A runrecord.Reason can be the reason of a condition too.
const (
	reasonInPlace    = "InPlace"
	reasonDrifted    = "Drifted"
	reasonApplying   = "Applying"
	reasonReverting  = "Reverting"
	reasonWaiting    = "Waiting"
	reasonInvalid    = "InvalidLayout"
	reasonRolledBack = "PutBack"
	reasonUnreadable = "Unreadable"

	reasonPaused           = "Paused"
	reasonOutsideWindow    = "OutsideWindow"
	reasonAwaitingApproval = "AwaitingApproval"
)

// maxMessageBytes is well within the API server's limit on the message of a condition.
const maxMessageBytes = 4096

// syncState says which of the conditions Ready, Progressing and Blocked is True.
type syncState int

const (
	unknown syncState = iota // All three are Unknown.
	drifted                  // All three are False: writes are needed, but are not allowed now.
	ready
	progressing
	blocked
)

// syncStatus says whether the cluster matches the layout and, if not, why.
type syncStatus struct {
	state           syncState
	reason, message string
	// retry is how soon to reconcile again if the cluster does not change before then.
	retry time.Duration
}

// statusOfPlan returns the status that a plan shows while no run is in progress. retry is used if the plan is blocked or
// waits for a gate.
func statusOfPlan(p *plan.Plan, retry time.Duration) syncStatus {
	next := p.Next()
	switch {
	case p.IsBlockedAtStart():
		var messages []string
		for _, f := range p.Blockers() {
			messages = append(messages, fmt.Sprintf("%s on %s: %s", f.Rule, f.Object, f.Message))
		}
		return syncStatus{state: blocked, reason: string(runrecord.Blocked), message: strings.Join(messages, " "), retry: retry}
	case next == nil:
		return syncStatus{state: ready, reason: reasonInPlace, message: "the cluster matches the layout", retry: resyncPeriod}
	case len(next.Steps) > 0:
		steps := p.Steps()
		message := fmt.Sprintf("with mode Enforce, the operator would make %s, beginning with %s",
			phrase.Count(len(steps), "write"), describeStep(steps[0]))
		return syncStatus{state: drifted, reason: reasonDrifted, message: message, retry: resyncPeriod}
	case next.Gate.State >= plan.Stuck:
		return syncStatus{state: blocked, reason: string(runrecord.Stalled), message: inPhase(next.PhaseID, next.Gate.Message), retry: retry}
	default:
		return syncStatus{state: progressing, reason: reasonWaiting, message: inPhase(next.PhaseID, next.Gate.Message), retry: retry}
	}
}

// qualifyReady adjusts a ready status. It becomes unknown if a managed component could not be read. Otherwise its message
// mentions any errors that the audit finds.
func qualifyReady(status syncStatus, s *cluster.Snapshot, spec v1alpha1.InfraLayoutSpec, findings []finding.Finding) syncStatus {
	if status.state != ready {
		return status
	}
	for _, instance := range component.Instances(s, spec.Components) {
		if instance.WhyIncomplete != "" && component.LayoutSettingsFor(instance, spec.Components).Manage {
			message := instance.Name + " cannot be checked: " + instance.WhyIncomplete
			return syncStatus{state: unknown, reason: reasonUnreadable, message: message, retry: status.retry}
		}
	}
	if errs := lists.Filter(findings, func(f finding.Finding) bool { return f.Severity == finding.Error }); len(errs) > 0 {
		status.message += ", but the audit finds " + phrase.Count(len(errs), "error")
	}
	return status
}

// setConditions sets Ready, Progressing and Blocked. All three get the reason, but only Ready and the condition that is True
// get the message.
func (s syncStatus) setConditions(status *v1alpha1.InfraLayoutStatus) {
	set := func(conditionType string, trueIn syncState) {
		c := metav1.Condition{
			Type: conditionType, Status: metav1.ConditionFalse, Reason: s.reason, ObservedGeneration: status.ObservedGeneration,
		}
		switch s.state {
		case trueIn:
			c.Status = metav1.ConditionTrue
		case unknown:
			c.Status = metav1.ConditionUnknown
		}
		if trueIn == ready || trueIn == s.state {
			c.Message = truncate(s.message, maxMessageBytes)
		}
		meta.SetStatusCondition(&status.Conditions, c)
	}
	set(v1alpha1.ConditionReady, ready)
	set(v1alpha1.ConditionProgressing, progressing)
	set(v1alpha1.ConditionBlocked, blocked)
}

// inPhase prefixes a message with its phase: "components router/default: 1 of 2 pods are Ready".
func inPhase(id plan.PhaseID, message string) string {
	return strings.TrimSuffix(strings.TrimSpace(string(id.Stage)+" "+id.Title())+": "+message, ": ")
}

func describeStep(step plan.Step) string {
	return strings.TrimSuffix(fmt.Sprintf("%s %s: %s", step.Action, step.Object, step.Summary), ": ")
}

// truncate cuts text to at most limit bytes of valid UTF-8.
func truncate(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len("...")], "") + "..."
}
