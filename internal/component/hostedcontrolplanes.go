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

// The pods are placed by an operator from the hosted cluster's own release, so that is the version that counts. Older
// ones take a selector but no tolerations.
var hostedControlPlanes = declare(product{
	name: "hosted-control-planes", title: "Hosted control planes",
	settings: []setting{{
		qualifier: "cluster", usual: "clusters/", refuse: refuseHostedCluster,
		kind:    cluster.Custom("hypershift.openshift.io", "v1beta1", "HostedCluster", "hostedclusters").In(""),
		version: versionSource{product: "hosted OpenShift", field: "status.version.desired.version", fallback: releaseImageVersion},
		home:    func(o object) string { return o.GetNamespace() + "-" + strings.ReplaceAll(o.GetName(), ".", "-") },
		blocks: []block{{at: "spec", appends: true, needs: since("4.17"), workloads: where(func(_ object, w cluster.Workload) bool {
			return w.Ref().Kind == cluster.Deployments.Kind || w.Ref().Kind == cluster.StatefulSets.Kind
		})}},
		adjust: func(_ object, in *Instance) {
			in.KeepIfPinned = true
			// Its state is in etcd's PersistentVolumes.
			in.Disruption = DisruptionRisk{HostedControlPlane: true, ScratchVolumes: []string{"*"}}
		},
	}},
})

var releaseTag = regexp.MustCompile(`:(\d+\.\d+\.\d+)[^/:]*$`)

func releaseImageVersion(o object) *version.Version {
	if match := releaseTag.FindStringSubmatch(o.text("spec.release.image")); match != nil {
		return parseVersion(match[1])
	}
	return nil
}

func refuseHostedCluster(o object) *Skip {
	// A pause may also be a time, and the condition says whether that has passed.
	var conditions []metav1.Condition
	if strings.EqualFold(o.text("spec.pausedUntil"), "true") ||
		edit.Convert(o.get("status.conditions"), &conditions) == nil && meta.IsStatusConditionFalse(conditions, "ReconciliationActive") {
		return &Skip{Reason: "the HostedCluster's reconciliation is paused", Fix: "Remove spec.pausedUntil, or wait for the pause to end."}
	}
	return refuseIfOwned(o)
}
