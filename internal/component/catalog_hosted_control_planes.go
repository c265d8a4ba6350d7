package component

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
)

// A move or a revert replaces every pod of the control plane, so the plan reports the risk `hosted-control-plane-restart`.
// The hosted cluster itself must run 4.17 or later, because earlier releases accept a node selector but no tolerations.
var _ = register(Component{
	Name: "hosted-control-planes", Title: "Hosted control planes", Order: 23,
	Exemption: Exemption{
		Class: ExemptProduct, Owners: []string{"hypershift.openshift.io/HostedControlPlane"},
		Labels: []string{"hypershift.openshift.io/hosted-control-plane"}, Namespaces: []string{"hypershift"},
	},
	resources: []configResource{{
		name: "cluster", kind: namespaced("hypershift.openshift.io/v1beta1", "HostedCluster", "hostedclusters"),
		defaultObject: "clusters/",
		skip:          skipHostedCluster, keepIfPinned: true,
		extraSnapshotPaths: []string{"spec.pausedUntil", "spec.release.image"},
		version: versionSource{
			product: "hosted OpenShift", field: "status.version.desired.version", fallback: releaseImageVersion,
		},
		workloadNamespace: func(o configObject) string { return o.GetNamespace() + "-" + strings.ReplaceAll(o.GetName(), ".", "-") },
		// All the state is in etcd's PersistentVolumes, so no emptyDir matters.
		disruption: DisruptionRisk{HostedControlPlane: true, ScratchVolumes: []string{"*"}},
		fields: []fieldSpec{{
			path: "spec", operatorAppendsTolerations: true, minVersion: since("4.17"),
			workloads: matching(func(_ configObject, w cluster.Workload) bool {
				return w.Ref().Kind == cluster.Deployments.Kind || w.Ref().Kind == cluster.StatefulSets.Kind
			}),
		}},
	}},
})

var releaseTag = regexp.MustCompile(`:(\d+\.\d+\.\d+)[^/:]*$`)

func releaseImageVersion(o configObject) *version.Version {
	if match := releaseTag.FindStringSubmatch(o.stringAt("spec.release.image")); match != nil {
		return parseVersion(match[1])
	}
	return nil
}

func skipHostedCluster(o configObject) *Skip {
	// pausedUntil may also be a timestamp. The condition says whether that time has passed.
	var conditions []metav1.Condition
	reportsPause := edit.Convert(o.get("status.conditions"), &conditions) == nil &&
		meta.IsStatusConditionFalse(conditions, "ReconciliationActive")
	if reportsPause || strings.EqualFold(o.stringAt("spec.pausedUntil"), "true") {
		return &Skip{
			Reason: "the HostedCluster's reconciliation is paused", Fix: "Remove spec.pausedUntil, or wait for the pause to end.",
		}
	}
	return skipIfOwned(o)
}
