package guard

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// systemNamespaces are always allowed. The audit does not exempt them, because administrators install software there too. But
// OpenShift starts pods there that cannot be predicted and must not be rejected.
var systemNamespaces = []string{metav1.NamespaceSystem, "openshift-marketplace", "openshift-operators"}

func (p protectedPools) isToleratedBy(s *cluster.Snapshot, namespace string, spec *corev1.PodSpec) bool {
	constraints := audit.NodeConstraintsOf(s, namespace, spec)
	return slices.ContainsFunc(p.tainted, func(pool taintedPool) bool { return pool.isToleratedBy(constraints) })
}

func (p taintedPool) isToleratedBy(constraints audit.NodeConstraints) bool {
	return len(constraints.Untolerated(&corev1.Node{Spec: corev1.NodeSpec{Taints: p.taints}})) == 0
}

// allowList has the sorted namespaces and workloads that the subscription classifier does not count as applications. A policy
// cannot read the objects that the classifier uses, so the results are written into the policy.
type allowList struct {
	namespaces []string
	// workloads has NAMESPACE/NAME entries, only for workloads that the policy would otherwise reject.
	workloads []string
}

func buildAllowList(s *cluster.Snapshot, exempt []v1alpha1.ExemptWorkload, protected protectedPools) allowList {
	classifier := subscription.NewClassifier(s, exempt)
	namespaces, workloads := sets.New(systemNamespaces...), sets.New[string]()
	for _, e := range exempt {
		if e.Name == "" {
			namespaces.Insert(e.Namespace)
		} else {
			workloads.Insert(e.Namespace + "/" + e.Name)
		}
	}
	// If Namespaces could not be listed, the pods still show which namespaces are in use.
	known := sets.New(phrase.Names(s.Objects(cluster.Namespaces))...)
	known.Insert(lists.Map(s.Objects(cluster.Pods), cluster.Object.GetNamespace)...)
	for name := range known {
		// A pod with no labels and no owner is classified by its namespace alone.
		if classifier.Pod(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "?"}}).Class != subscription.Application {
			namespaces.Insert(name)
		}
	}

	considerPod := func(pod *corev1.Pod) {
		if !namespaces.Has(pod.Namespace) && !cluster.IsDaemon(pod) && !cluster.IsStatic(pod) &&
			protected.isToleratedBy(s, pod.Namespace, &pod.Spec) && classifier.Pod(pod).Class != subscription.Application {
			workloads.Insert(s.Owner(pod).Path())
		}
	}
	for _, pod := range s.Pods() {
		considerPod(pod)
	}
	// Pod templates cover the pods that do not exist yet, or that the policy has rejected.
	for _, job := range cluster.List[*batchv1.Job](s, cluster.Jobs) {
		considerPod(&corev1.Pod{Spec: job.Spec.Template.Spec, ObjectMeta: metav1.ObjectMeta{
			Namespace: job.Namespace, Labels: job.Spec.Template.Labels,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(job, cluster.Jobs.GroupVersionKind)},
		}})
	}
	for _, o := range slices.Concat(s.Objects(cluster.Deployments), s.Objects(cluster.StatefulSets), s.Objects(cluster.CronJobs)) {
		w, _ := cluster.AsWorkload(o)
		spec := &w.Template.Spec
		rejected := slices.Contains(protected.nodes, spec.NodeName) || protected.isToleratedBy(s, o.GetNamespace(), spec)
		if rejected && !namespaces.Has(o.GetNamespace()) && classifier.Workload(w).Class != subscription.Application {
			workloads.Insert(w.Ref().Path())
		}
	}
	return allowList{sets.List(namespaces), sets.List(workloads)}
}
