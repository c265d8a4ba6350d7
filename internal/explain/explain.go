// Package explain says why a pod is where it is, and why a node is billable or not. It does no I/O.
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

// Explanation is the answer for one object.
type Explanation struct {
	Object  cluster.Ref `json:"object"`
	Verdict Verdict     `json:"verdict"`
	// Class is set for a pod.
	Class subscription.Class `json:"class,omitempty"`
	// Summary is the verdict as a sentence, and Reasons are sentences too.
	Summary string   `json:"summary"`
	Reasons []string `json:"reasons"`
	// Workloads is set for a node that is not a worker.
	Workloads []subscription.Workload `json:"workloads,omitempty"`
	// Findings are the audit's on the node, or on the pod's workload or component.
	Findings []finding.Finding `json:"findings"`
}

// Verdict is the answer in one word.
type Verdict string

// The verdicts on a pod, then those on a node.
const (
	OnInfra        Verdict = "on-infra"
	CouldBeOnInfra Verdict = "could-be-on-infra"
	OffInfra       Verdict = "off-infra"

	Billable Verdict = "billable"
	Exempt   Verdict = "exempt"
	Unknown  Verdict = "unknown"
)

func (e *Explanation) because(format string, args ...any) {
	e.Reasons = append(e.Reasons, fmt.Sprintf(format, args...))
}

func findingsOn(s *cluster.Snapshot, spec v1alpha1.InfraLayoutSpec, objects ...cluster.Ref) []finding.Finding {
	return slices.DeleteFunc(audit.Run(s, audit.Options{Layout: spec}).Findings, func(f finding.Finding) bool {
		return !slices.Contains(objects, f.Object)
	})
}

func notFound(s *cluster.Snapshot, kind cluster.Kind, namespace, name string) error {
	ref := kind.Ref(namespace, name)
	var neighbours []string
	for _, o := range s.Objects(kind) {
		if o.GetNamespace() == namespace {
			neighbours = append(neighbours, o.GetName())
		} else if o.GetName() == name {
			return fmt.Errorf("cannot find %s; there is one of that name in namespace %s", ref, o.GetNamespace())
		}
	}
	if why := s.Unseen(kind, namespace); why != "" {
		return fmt.Errorf("cannot find %s: %s", ref, why)
	}
	if near := phrase.Suggest(name, neighbours); near != "" {
		return fmt.Errorf("there is no %s; did you mean %q?", ref, near)
	}
	return fmt.Errorf("there is no %s", ref)
}
