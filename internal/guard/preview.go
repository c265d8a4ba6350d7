package guard

import (
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
)

// Refusal is a workload whose next pod the guard would refuse.
type Refusal struct {
	Object cluster.Ref `json:"object"`
	// Reason is a clause, such as "its nodeName is the infra node infra-1".
	Reason string `json:"reason"`
}

// Preview returns the cluster's workloads and pods that `guard: Deny` would refuse. It repeats the policy's CEL logic in Go.
func Preview(s *cluster.Snapshot, exempt []v1alpha1.ExemptWorkload, pools []plan.Pool) []Refusal {
	protected := protectedPoolsOf(s, pools)
	if !Supported(s) || len(protected.tainted)+len(protected.nodes) == 0 {
		return nil
	}
	var refusals []Refusal
	allowed := sync.OnceValue(func() allowList { return buildAllowList(s, exempt, protected) })
	considered := map[cluster.Ref]bool{}
	consider := func(owner cluster.Ref, podLabels labels.Set, spec *corev1.PodSpec, nodeName string) {
		if considered[owner] {
			return
		}
		considered[owner] = true
		reason := protected.whyRefused(s, owner.Namespace, spec, nodeName)
		if reason == "" || isTool(owner, podLabels, spec) || isNewPlatformNamespace(s.Namespace(owner.Namespace)) {
			return
		}
		if !slices.Contains(allowed().namespaces, owner.Namespace) && !slices.Contains(allowed().workloads, owner.Path()) {
			refusals = append(refusals, Refusal{Object: owner, Reason: reason})
		}
	}
	for _, o := range slices.Concat(s.Objects(cluster.Deployments), s.Objects(cluster.StatefulSets), s.Objects(cluster.CronJobs)) {
		w, _ := cluster.AsWorkload(o)
		consider(w.Ref(), w.Template.Labels, &w.Template.Spec, w.Template.Spec.NodeName)
	}
	for _, pod := range s.Pods() {
		if !cluster.IsDaemon(pod) && !cluster.IsStatic(pod) {
			// Ignore the pod's nodeName, because the scheduler may have set it after admission.
			consider(s.Owner(pod), pod.Labels, &pod.Spec, "")
		}
	}
	slices.SortFunc(refusals, func(a, b Refusal) int { return a.Object.Compare(b.Object) })
	return refusals
}

func (p protectedPools) whyRefused(s *cluster.Snapshot, namespace string, spec *corev1.PodSpec, nodeName string) string {
	if slices.Contains(p.nodes, nodeName) {
		return "its nodeName is the infra node " + nodeName
	}
	constraints := audit.NodeConstraintsOf(s, namespace, spec)
	for _, pool := range p.tainted {
		if pool.isToleratedBy(constraints) {
			defaults, _, _ := s.DefaultSelector(namespace)
			if pool.isSelectedBy(labels.Merge(defaults, spec.NodeSelector), spec.Affinity) {
				return "it tolerates " + phrase.Taints(pool.taints) + ", and no node selector or affinity keeps it off the pool"
			}
		}
	}
	return ""
}

// isTool reports whether a pod is an OLM catalog, a must-gather or a node debug pod, like the CEL variable "tool".
func isTool(owner cluster.Ref, podLabels labels.Set, spec *corev1.PodSpec) bool {
	mountsRoot := func(v corev1.Volume) bool { return v.HostPath != nil && v.HostPath.Path == "/" }
	return podLabels.Has("olm.catalogSource") ||
		owner.Kind == cluster.Pods.Kind && (podLabels["app"] == "must-gather" || slices.ContainsFunc(spec.Volumes, mountsRoot))
}

// isNewPlatformNamespace reports whether oc or an OpenShift release created the namespace, like the CEL variable
// "newPlatformNamespace".
func isNewPlatformNamespace(ns *corev1.Namespace) bool {
	if ns == nil {
		return false
	}
	for key := range ns.Annotations {
		if strings.HasPrefix(key, "include.release.openshift.io/") {
			return true
		}
	}
	return metav1.HasAnnotation(ns.ObjectMeta, "oc.openshift.io/command")
}
