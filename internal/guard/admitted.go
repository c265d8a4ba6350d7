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
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// systemNamespaces vouch for nothing in an audit, because administrators install into them too. But the platform starts
// pods there that cannot be foreseen, and that must not be refused.
var systemNamespaces = []string{metav1.NamespaceSystem, "openshift-marketplace", "openshift-operators"}

// fence is what the guard protects.
type fence struct {
	// taints has, for each pool that any taint isolates, those that a pod must all tolerate to get in.
	taints [][]corev1.Taint
	nodes  []string
}

func fenceOf(pools []plan.Pool) fence {
	var f fence
	for _, p := range pools {
		if taints := cluster.Untolerated(p.Taints, nil); len(taints) > 0 {
			f.taints = append(f.taints, taints)
		}
		f.nodes = append(f.nodes, p.Nodes...)
	}
	slices.Sort(f.nodes)
	return f
}

func (f fence) isToleratedBy(s *cluster.Snapshot, namespace string, spec *corev1.PodSpec) bool {
	reach := audit.NodeConstraintsOf(s, namespace, spec)
	return slices.ContainsFunc(f.taints, func(taints []corev1.Taint) bool {
		return len(reach.Untolerated(&corev1.Node{Spec: corev1.NodeSpec{Taints: taints}})) == 0
	})
}

// admitted lists, sorted, what the classifier does not take for applications. Its evidence is out of a policy's reach,
// so the verdicts are written down.
type admitted struct {
	namespaces []string
	// workloads are NAMESPACE/NAME, and only those that would otherwise be stopped.
	workloads []string
}

func admittedIn(s *cluster.Snapshot, exempt []v1alpha1.ExemptWorkload, f fence) admitted {
	classes := subscription.NewClassifier(s, exempt)
	namespaces, workloads := sets.New(systemNamespaces...), sets.New[string]()
	for _, e := range exempt {
		if e.Name == "" {
			namespaces.Insert(e.Namespace)
		} else {
			workloads.Insert(e.Namespace + "/" + e.Name)
		}
	}
	// Where the list of namespaces was not seen, the pods still name the ones that matter.
	known := sets.New(phrase.Names(s.Objects(cluster.Namespaces))...)
	for _, pod := range s.Objects(cluster.Pods) {
		known.Insert(pod.GetNamespace())
	}
	for name := range known {
		// A pod that has nothing to say for itself is whatever its namespace makes it.
		if classes.Pod(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "?"}}).Class != subscription.Application {
			namespaces.Insert(name)
		}
	}

	considerPod := func(pod *corev1.Pod) {
		if !namespaces.Has(pod.Namespace) && !cluster.IsDaemon(pod) && !cluster.IsStatic(pod) &&
			f.isToleratedBy(s, pod.Namespace, &pod.Spec) && classes.Pod(pod).Class != subscription.Application {
			workloads.Insert(s.Owner(pod).Path())
		}
	}
	for _, pod := range s.Pods() {
		considerPod(pod)
	}
	// Templates speak for the pods that are still to come, or have been refused.
	for _, job := range cluster.List[*batchv1.Job](s, cluster.Jobs) {
		considerPod(&corev1.Pod{Spec: job.Spec.Template.Spec, ObjectMeta: metav1.ObjectMeta{
			Namespace: job.Namespace, Labels: job.Spec.Template.Labels,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(job, cluster.Jobs.GroupVersionKind)},
		}})
	}
	for _, o := range slices.Concat(s.Objects(cluster.Deployments), s.Objects(cluster.StatefulSets), s.Objects(cluster.CronJobs)) {
		w, _ := cluster.AsWorkload(o)
		stopped := slices.Contains(f.nodes, w.Template.Spec.NodeName) || f.isToleratedBy(s, o.GetNamespace(), &w.Template.Spec)
		if stopped && !namespaces.Has(o.GetNamespace()) && classes.Workload(w).Class != subscription.Application {
			workloads.Insert(w.Ref().Path())
		}
	}
	return admitted{sets.List(namespaces), sets.List(workloads)}
}
