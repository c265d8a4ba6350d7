// Package subscription decides which workloads may run on an infra node, which nodes are billable, and how many
// subscriptions they need. It does no I/O.
package subscription

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
)

// RulesDate is the edition of Red Hat's "Self-managed Red Hat OpenShift subscription guide" that the rules follow.
const RulesDate = "2026-01"

// Class is what a workload is, as far as the subscription terms go.
type Class string

// The classes of workload. Only an Application makes a node billable for certain.
const (
	// Platform is OpenShift itself, and the tools that support it.
	Platform Class = "platform"
	// Product is a product that the terms allow on infra nodes.
	Product Class = "product"
	// Agent is a known agent, a driver or an operator's controller.
	Agent Class = "agent"
	// Exempt is what the layout's exemptWorkloads vouches for.
	Exempt Class = "exempt"
	// Unknown is for a person to judge.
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

var subscriptions = cluster.Custom("operators.coreos.com", "v1alpha1", "Subscription", "subscriptions").In("")

// Kinds returns what a Classifier reads besides cluster.CoreKinds.
func Kinds() []cluster.Kind { return []cluster.Kind{subscriptions} }

// Classifier classes the pods and workloads of one Snapshot. It is safe for concurrent use.
type Classifier struct {
	snapshot *cluster.Snapshot
	exempt   []v1alpha1.ExemptWorkload
	// marked holds the namespaces whose own metadata says what they are for.
	marked map[string]Classification
	// withOperators holds the namespaces into which OLM installs operators.
	withOperators sets.Set[string]
}

// NewClassifier returns a Classifier that honours the given exemptions.
func NewClassifier(s *cluster.Snapshot, exempt []v1alpha1.ExemptWorkload) *Classifier {
	c := &Classifier{snapshot: s, exempt: exempt, marked: map[string]Classification{}, withOperators: sets.New(globalOperators)}
	for _, ns := range s.Objects(cluster.Namespaces) {
		if v, ok := byNamespaceMarks(ns); ok {
			c.marked[ns.GetName()] = v
		}
	}
	for _, sub := range s.Objects(subscriptions) {
		c.withOperators.Insert(sub.GetNamespace())
	}
	return c
}

// Pod classes a pod, whatever its phase.
func (c *Classifier) Pod(pod *corev1.Pod) Classification {
	ref := c.snapshot.Owner(pod)
	s := subject{ref: ref, labels: pod.Labels, annotations: pod.Annotations, owners: pod.OwnerReferences, spec: &pod.Spec, static: cluster.IsStatic(pod)}
	if !s.bare() {
		s.workload = c.snapshot.Get(ref)
	}
	return c.classify(&s)
}

// Workload classes the pods that a workload would create.
func (c *Classifier) Workload(w cluster.Workload) Classification {
	return c.classify(&subject{ref: w.Ref(), labels: w.Template.Labels, spec: &w.Template.Spec, workload: w.Object})
}

func (c *Classifier) classify(s *subject) Classification {
	v := c.byEvidence(s)
	// Community Argo CD, Istio and Rook share the API groups and labels of the products that are built from them.
	if v.Class == Product && s.runsCommunityImage() {
		v = Classification{Unknown, v.Reason + ", but " + repository(s.image()) + " is a community build, which the terms do not cover"}
		if agent, ok := c.byAgentRole(s); ok {
			v = agent
		}
	}
	if v.Class != Application && v.Class != Unknown {
		return v
	}
	for _, e := range c.exempt {
		if e.Namespace == s.ref.Namespace && (e.Name == "" || s.named(e.Name)) {
			return Classification{Exempt, strings.TrimSuffix("the layout exempts it: "+e.Reason, ": ")}
		}
	}
	return v
}

// byEvidence goes from the most telling evidence to the least: what the pod does, who owns it, and where it runs.
func (c *Classifier) byEvidence(s *subject) Classification {
	if v, ok := byUserWork(s); ok {
		return v
	}
	if v, ok := byPlatformRole(s); ok {
		return v
	}
	if v, ok := byCatalog(s); ok {
		return v
	}
	home, atHome := c.home(s.ref.Namespace)
	var trace Classification
	traced := false
	if atHome {
		trace, traced = userTrace(s, home.vendor)
	}
	belongs := atHome && !traced
	// The platform has its own drivers and OLM operators, which are not agents.
	if belongs && home.Class == Platform {
		return home.Classification
	}
	if v, ok := c.byAgentRole(s); ok {
		return v
	}
	if belongs {
		return home.Classification
	}
	return c.byShape(s, trace)
}

func (c *Classifier) home(namespace string) (home, bool) {
	if h, ok := homes[namespace]; ok {
		return h, true
	}
	v, ok := c.marked[namespace]
	return home{Classification: v}, ok
}

// byShape classes what nothing vouches for. It says Unknown where an eviction would be futile or a guess.
func (c *Classifier) byShape(s *subject, trace Classification) Classification {
	switch product := labelledAs(s); {
	case s.static:
		return Classification{Unknown, "it is a static pod that is not part of OpenShift"}
	case s.daemon():
		return Classification{Unknown, "its DaemonSet is not a known agent or driver"}
	case product != nil:
		return Classification{Unknown, "nothing but a label says that it is part of " + product.name}
	case trace != Classification{}:
		return trace
	case labelledByOLM(s):
		return Classification{Unknown, "nothing but a label says that OLM installed it"}
	case looksLikeAController(s):
		return Classification{Unknown, "it looks like an operator's controller, which the terms allow however it was installed"}
	case s.ref.Namespace == kubeSystem && strings.HasPrefix(s.spec.PriorityClassName, "system-"):
		return Classification{Unknown, "it has a system priority in kube-system, but is not a known part of the cluster"}
	case s.workload == nil && s.ref.Kind == cluster.Deployments.Kind &&
		(c.withOperators.Has(s.ref.Namespace) || s.annotations[operatorNamespaceAnnotation] == s.ref.Namespace):
		return Classification{Unknown, "it may be an operator's controller, but its Deployment was not seen"}
	}
	return Classification{Application, "it is not part of OpenShift, an exempt product or a known agent"}
}
