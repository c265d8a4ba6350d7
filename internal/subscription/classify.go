// Package subscription decides which workloads may run on an infra node, which nodes are billable, and how many
// subscriptions they need. It does no I/O.
package subscription

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
)

// RulesDate is the edition of Red Hat's "Self-managed Red Hat OpenShift subscription guide" that the rules follow.
const RulesDate = "2026-01"

// Class is the category of a workload under the subscription terms.
type Class string

// The classes of workload. Only an Application makes a node billable for certain.
const (
	// Platform is OpenShift itself, and the tools that support it.
	Platform Class = "platform"
	// Product is a product that the terms allow on infra nodes.
	Product Class = "product"
	// Agent is a known agent, a driver or an operator's controller.
	Agent Class = "agent"
	// Exempt is a workload that the layout lists in exemptWorkloads.
	Exempt Class = "exempt"
	// Unknown is a workload that an administrator must review.
	Unknown Class = "unknown"
	// Application is everything else.
	Application Class = "application"
)

// Classification is a class and the evidence for it.
type Classification struct {
	Class Class
	// Reason is a clause: "it is a build". It may quote names from the cluster and the layout.
	Reason string
}

// Classifier classifies the pods and workloads of one Snapshot. It is safe for concurrent use.
type Classifier struct {
	snapshot *cluster.Snapshot
	exempt   []v1alpha1.ExemptWorkload
	// reservedByMetadata holds the namespaces whose labels or owners show that they belong to OpenShift or to a product.
	reservedByMetadata map[string]reservedNamespace
	// operatorNamespaces holds the namespaces into which OLM installs operators.
	operatorNamespaces sets.Set[string]
}

// NewClassifier returns a Classifier that applies the given exemptions.
func NewClassifier(s *cluster.Snapshot, exempt []v1alpha1.ExemptWorkload) *Classifier {
	c := &Classifier{
		snapshot: s, exempt: exempt,
		reservedByMetadata: map[string]reservedNamespace{}, operatorNamespaces: sets.New(globalOperators),
	}
	for _, ns := range s.Objects(cluster.Namespaces) {
		if result, ok := classifyNamespace(ns); ok {
			c.reservedByMetadata[ns.GetName()] = reservedNamespace{Classification: result}
		}
	}
	for _, sub := range s.Objects(component.Subscriptions) {
		c.operatorNamespaces.Insert(sub.GetNamespace())
	}
	return c
}

// Pod classifies a pod in any phase.
func (c *Classifier) Pod(pod *corev1.Pod) Classification {
	p := &podInfo{
		ref: c.snapshot.Owner(pod), labels: pod.Labels, spec: &pod.Spec,
		annotations: pod.Annotations, podOwners: pod.OwnerReferences, static: cluster.IsStatic(pod),
	}
	if !p.isBarePod() {
		p.workload = c.snapshot.Get(p.ref)
	}
	return c.classify(p)
}

// Workload classifies the pods that a workload would create.
func (c *Classifier) Workload(w cluster.Workload) Classification {
	return c.classify(&podInfo{ref: w.Ref(), labels: w.Template.Labels, spec: &w.Template.Spec, workload: w.Object})
}

func (c *Classifier) classify(p *podInfo) Classification {
	result := c.classifyByEvidence(p)
	// Community Argo CD, Istio and Rook have the same API groups and labels as the products that are built from them.
	if result.Class == Product && p.runsCommunityImage() {
		result.Class = Unknown
		result.Reason += ", but " + repository(p.image()) + " is a community build, which the terms do not cover"
		if agent, ok := c.asAgent(p); ok {
			result = agent
		}
	}
	if result.Class != Application && result.Class != Unknown {
		return result
	}
	for _, e := range c.exempt {
		if e.Namespace == p.ref.Namespace && (e.Name == "" || p.hasName(e.Name)) {
			return Classification{Exempt, strings.TrimSuffix("the layout exempts it: "+e.Reason, ": ")}
		}
	}
	return result
}

// classifyByEvidence goes from the strongest evidence to the weakest: what the pod does, who owns it, and where it runs.
func (c *Classifier) classifyByEvidence(p *podInfo) Classification {
	for _, recognize := range []func(*podInfo) (Classification, bool){asUserJob, asPlatform, asKnownSoftware} {
		if result, ok := recognize(p); ok {
			return result
		}
	}
	namespace := cmp.Or(reservedNamespaces[p.ref.Namespace], c.reservedByMetadata[p.ref.Namespace])
	var addedByUser Classification
	if namespace.Class != "" {
		addedByUser = asAddedByUser(p, namespace.thirdParty)
	}
	isPartOfNamespace := namespace.Class != "" && addedByUser.Class == ""
	// The drivers and OLM operators in OpenShift's own namespaces count as Platform, not as Agent.
	if agent, ok := c.asAgent(p); ok && (!isPartOfNamespace || namespace.Class != Platform) {
		return agent
	}
	if isPartOfNamespace {
		return namespace.Classification
	}
	return c.classifyUnrecognized(p, addedByUser)
}

// classifyUnrecognized returns Unknown instead of Application if evicting the pod would be useless or could be a mistake.
// addedByUser is set if there is evidence that a user put the pod into a reserved namespace.
func (c *Classifier) classifyUnrecognized(p *podInfo, addedByUser Classification) Classification {
	switch sw := softwareByLabel(p); {
	case p.static:
		return Classification{Unknown, "it is a static pod that is not part of OpenShift"}
	case p.isDaemonSet():
		return Classification{Unknown, "its DaemonSet is not a known agent or driver"}
	case sw != nil:
		return Classification{Unknown, "only a label says that it is part of " + sw.name}
	case addedByUser.Class != "":
		return addedByUser
	case labelledByOLM(p):
		return Classification{Unknown, "only a label says that OLM installed it"}
	case looksLikeAController(p):
		return Classification{Unknown, "it looks like an operator's controller, which the terms allow however it was installed"}
	case p.ref.Namespace == kubeSystem && strings.HasPrefix(p.spec.PriorityClassName, "system-"):
		return Classification{Unknown, "it has a system priority in kube-system, but is not a known part of the cluster"}
	case p.workload == nil && p.ref.Kind == cluster.Deployments.Kind &&
		(c.operatorNamespaces.Has(p.ref.Namespace) || p.annotations[operatorNamespaceAnnotation] == p.ref.Namespace):
		return Classification{Unknown, "it may be an operator's controller, but its Deployment was not seen"}
	}
	return Classification{Application, "it is not part of OpenShift, an exempt product or a known agent"}
}
