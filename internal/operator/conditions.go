package operator

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/apply"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
)

// The reasons of conditions, besides those of apply.Failure.
const (
	reasonInPlace    = "InPlace"
	reasonDrifted    = "Drifted"
	reasonApplying   = "Applying"
	reasonReverting  = "Reverting"
	reasonWaiting    = "Waiting"
	reasonInvalid    = "InvalidLayout"
	reasonPutBack    = "PutBack"
	reasonUnreadable = "Unreadable"
)

// maxMessage is well within the API server's limit on a condition's message.
const maxMessage = 4096

type state int

const (
	unknown state = iota
	ready
	// drifted means that there is work, which the mode forbids.
	drifted
	progressing
	blocked
)

// progress is how the cluster stands to the layout.
type progress struct {
	state           state
	reason, message string
	// retry is when to look again, if nothing changes before.
	retry time.Duration
}

// standing is the progress that a plan shows without being carried out.
func standing(p *plan.Plan, pause time.Duration) progress {
	switch next, steps := p.Next(), p.Steps(); {
	case p.Blocked() && (next == nil || len(next.Steps) > 0):
		var texts []string
		for _, f := range p.Blockers() {
			texts = append(texts, fmt.Sprintf("%s on %s: %s", f.Rule, f.Object, f.Message))
		}
		return progress{blocked, string(apply.Blocked), strings.Join(texts, " "), pause}
	case next == nil:
		return progress{ready, reasonInPlace, "the cluster matches the layout", resync}
	case len(next.Steps) > 0:
		return progress{drifted, reasonDrifted, fmt.Sprintf("mode: Enforce would make %s, beginning with %s",
			phrase.Count(len(steps), "write"), describeStep(steps[0])), resync}
	case next.Gate.State >= plan.Stuck:
		return progress{blocked, string(apply.Stalled), at(next.Stage, next.Title(), next.Gate.Message), pause}
	default:
		return progress{progressing, reasonWaiting, at(next.Stage, next.Title(), next.Gate.Message), pause}
	}
}

// qualify keeps Ready from claiming more than was seen.
func qualify(now progress, s *cluster.Snapshot, spec v1alpha1.InfraLayoutSpec, findings []finding.Finding) progress {
	if now.state != ready {
		return now
	}
	for _, in := range component.Instances(s, spec.Components) {
		if in.Unseen != "" && component.LayoutSettingsFor(in, spec.Components).Manage {
			return progress{unknown, reasonUnreadable, in.Name + " cannot be checked: " + in.Unseen, now.retry}
		}
	}
	if errs := slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool { return f.Severity != finding.Error }); len(errs) > 0 {
		now.message += ", but the audit finds " + phrase.Count(len(errs), "error")
	}
	return now
}

func (now progress) setConditions(status *v1alpha1.InfraLayoutStatus) {
	for _, c := range []struct {
		kind  string
		state state
	}{{v1alpha1.ConditionReady, ready}, {v1alpha1.ConditionProgressing, progressing}, {v1alpha1.ConditionBlocked, blocked}} {
		condition := metav1.Condition{Type: c.kind, Status: metav1.ConditionFalse, Reason: now.reason, ObservedGeneration: status.ObservedGeneration}
		switch now.state {
		case c.state:
			condition.Status = metav1.ConditionTrue
		case unknown:
			condition.Status = metav1.ConditionUnknown
		}
		if c.state == ready || c.state == now.state {
			condition.Message = shorten(now.message, maxMessage)
		}
		meta.SetStatusCondition(&status.Conditions, condition)
	}
}

// at puts a clause in its phase: "components router/default: 1 of 2 pods are Ready".
func at(stage plan.Stage, name, clause string) string {
	return strings.TrimSuffix(strings.TrimSpace(string(stage)+" "+name)+": "+clause, ": ")
}

func describeStep(step plan.Step) string {
	return strings.TrimSuffix(fmt.Sprintf("%s %s: %s", step.Action, step.Object, step.Summary), ": ")
}

// shorten cuts text to at most limit bytes.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len("...")], "") + "..."
}
