package guard

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// systemNamespaces are always allowed, because OpenShift starts pods there that cannot be listed in advance and must not be
// rejected. The audit still checks these namespaces, because administrators install software there too.
var systemNamespaces = []string{metav1.NamespaceSystem, "openshift-marketplace", "openshift-operators"}

// allowList has the sorted namespaces and workloads that the subscription classifier does not count as applications. A policy
// cannot read the objects that the classifier uses, so the results are written into the policy.
type allowList struct {
	namespaces []string
	// workloads has NAMESPACE/NAME entries, only for workloads that the policy would otherwise reject.
	workloads []string
}

func buildAllowList(s *cluster.Snapshot, exempt []v1alpha1.ExemptWorkload, protected protectedPools) allowList {
	classifier := subscription.NewClassifier(s, exempt)
	namespaces := nonApplicationNamespaces(s, classifier).Insert(systemNamespaces...)
	workloads := sets.New[string]()
	for _, e := range exempt {
		if e.Name == "" {
			namespaces.Insert(e.Namespace)
		} else {
			workloads.Insert(e.Namespace + "/" + e.Name)
		}
	}

	// nodeName is the node that the pod names when it is created, or "".
	considerPod := func(pod *corev1.Pod, nodeName string) {
		if namespaces.Has(pod.Namespace) || cluster.IsDaemon(pod) || cluster.IsStatic(pod) {
			return // The policy admits the pod without an entry in the list.
		}
		rejected := slices.Contains(protected.nodes, nodeName) || protected.isToleratedBy(s, pod.Namespace, &pod.Spec)
		if rejected && classifier.Pod(pod).Class != subscription.Application {
			workloads.Insert(s.Owner(pod).Path())
		}
	}
	for _, pod := range s.Pods() {
		considerPod(pod, "") // The scheduler may have set the pod's nodeName after admission.
	}
	// Pod templates cover the pods that do not exist yet, or that the policy has rejected.
	for _, job := range cluster.List[*batchv1.Job](s, cluster.Jobs) {
		considerPod(podFromJob(job), job.Spec.Template.Spec.NodeName)
	}
	for _, o := range slices.Concat(s.Objects(cluster.Deployments), s.Objects(cluster.StatefulSets), s.Objects(cluster.CronJobs)) {
		w, _ := cluster.AsWorkload(o)
		spec := &w.Template.Spec
		rejected := slices.Contains(protected.nodes, spec.NodeName) || protected.isToleratedBy(s, o.GetNamespace(), spec)
		if rejected && !namespaces.Has(o.GetNamespace()) && classifier.Workload(w).Class != subscription.Application {
			workloads.Insert(w.Ref().Path())
		}
	}
	return allowList{namespaces: sets.List(namespaces), workloads: sets.List(workloads)}
}

// nonApplicationNamespaces returns the namespaces in which the classifier does not count a plain pod as an application.
func nonApplicationNamespaces(s *cluster.Snapshot, classifier *subscription.Classifier) sets.Set[string] {
	known := sets.New(phrase.Names(s.Objects(cluster.Namespaces))...)
	// If Namespaces could not be listed, the pods still show which namespaces are in use.
	known.Insert(lists.Map(s.Objects(cluster.Pods), cluster.Object.GetNamespace)...)
	namespaces := sets.New[string]()
	for name := range known {
		// A pod with no labels, no owner and an impossible name is classified by its namespace alone.
		plainPod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "?"}}
		if classifier.Pod(plainPod).Class != subscription.Application {
			namespaces.Insert(name)
		}
	}
	return namespaces
}

// podFromJob returns a pod as the Job's controller would create it.
func podFromJob(job *batchv1.Job) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       job.Namespace,
			Labels:          job.Spec.Template.Labels,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(job, cluster.Jobs.GroupVersionKind)},
		},
		Spec: job.Spec.Template.Spec,
	}
}
