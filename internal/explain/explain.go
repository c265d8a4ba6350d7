// Package explain says why a pod runs where it does, why a node is or is not billable, and what a field of the layout
// means. It does no I/O.
package explain

import (
	"fmt"
	"slices"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// Explanation is the answer for one pod or node.
type Explanation struct {
	Object  cluster.Ref `json:"object"`
	Verdict Verdict     `json:"verdict"`
	// Class is set for a pod.
	Class subscription.Class `json:"class,omitempty"`
	// Summary states the verdict in one sentence. Each of the Reasons is also a sentence.
	Summary string   `json:"summary"`
	Reasons []string `json:"reasons"`
	// Workloads is set for a node that is not a worker.
	Workloads []subscription.Workload `json:"workloads,omitempty"`
	// Findings are the audit's findings on the node, or on the pod's workload or component.
	Findings []finding.Finding `json:"findings"`
}

// Verdict is the answer in one word.
type Verdict string

// OnInfra, CouldBeOnInfra and OffInfra are the verdicts for a pod. Billable, Exempt and Unknown are those for a node.
const (
	OnInfra        Verdict = "on-infra"
	CouldBeOnInfra Verdict = "could-be-on-infra"
	OffInfra       Verdict = "off-infra"
	Billable       Verdict = "billable"
	Exempt         Verdict = "exempt"
	Unknown        Verdict = "unknown"
)

func (e *Explanation) setVerdict(verdict Verdict, summary string) {
	e.Verdict = verdict
	e.Summary = summary
}

func (e *Explanation) addReason(format string, args ...any) {
	e.Reasons = append(e.Reasons, fmt.Sprintf(format, args...))
}

func findingsOn(s *cluster.Snapshot, spec v1alpha1.InfraLayoutSpec, objects []cluster.Ref) []finding.Finding {
	all := audit.Run(s, audit.Options{Layout: spec}).Findings
	return slices.DeleteFunc(all, func(f finding.Finding) bool { return !slices.Contains(objects, f.Object) })
}

// notFound returns the error for a missing object, with a hint if the namespace or the name looks mistyped.
func notFound(s *cluster.Snapshot, kind cluster.Kind, namespace, name string) error {
	ref := kind.Ref(namespace, name)
	var namesInNamespace []string
	for _, o := range s.Objects(kind) {
		if o.GetNamespace() == namespace {
			namesInNamespace = append(namesInNamespace, o.GetName())
		} else if o.GetName() == name {
			return fmt.Errorf("cannot find %s; there is one of that name in namespace %s", ref, o.GetNamespace())
		}
	}
	if reason := s.WhyIncomplete(kind, namespace); reason != "" {
		return fmt.Errorf("cannot find %s: %s", ref, reason)
	}
	return fmt.Errorf("there is no %s%s", ref, phrase.DidYouMean(name, namesInNamespace))
}
