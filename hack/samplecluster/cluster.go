package main

import (
	"strconv"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	infraID    = "shop-7kq2m"
	region     = "us-east-1"
	version    = "4.20.4"
	appsDomain = "apps.shop.example.com"

	capabilities = `Build CSISnapshot CloudControllerManager CloudCredential Console DeploymentConfig ImageRegistry Ingress
		Insights MachineAPI NodeTuning OperatorLifecycleManager OperatorLifecycleManagerV1 Storage baremetal marketplace
		openshift-samples`
)

func cluster() []object {
	objects := []object{
		clusterVersion(),
		infrastructure(),
		named("", "cluster", &configv1.Scheduler{}),
		named("", "cluster", &configv1.Ingress{
			Spec:   configv1.IngressSpec{Domain: appsDomain},
			Status: configv1.IngressStatus{DefaultPlacement: configv1.DefaultPlacementWorkers},
		}),
	}
	for _, name := range []string{"dns", "image-registry", "ingress", "machine-api", "machine-config", "monitoring"} {
		objects = append(objects, clusterOperator(name))
	}
	objects = append(objects, namespaces()...)
	return append(objects, ebsStorage()...)
}

func clusterVersion() object {
	const release = "registry.example.com/openshift/release:"
	update := func(to string, done metav1.Time) configv1.UpdateHistory {
		return configv1.UpdateHistory{
			State: configv1.CompletedUpdate, Version: to, Image: release + to, Verified: true,
			StartedTime: metav1.NewTime(done.Add(-time.Hour)), CompletionTime: &done,
		}
	}
	all := splitWords[configv1.ClusterVersionCapability](capabilities)
	return named("", "version", &configv1.ClusterVersion{
		ObjectMeta: metav1.ObjectMeta{Generation: 1},
		Spec:       configv1.ClusterVersionSpec{Channel: "stable-4.20", ClusterID: configv1.ClusterID(uuid(infraID))},
		Status: configv1.ClusterVersionStatus{
			ObservedGeneration: 1,
			VersionHash:        digest(version, 12),
			Desired:            configv1.Release{Version: version, Image: release + version},
			History:            []configv1.UpdateHistory{update(version, upgradedAt), update("4.19.17", installedAt)},
			Capabilities:       configv1.ClusterVersionCapabilitiesStatus{EnabledCapabilities: all, KnownCapabilities: all},
			Conditions:         healthyConditions("Failing"),
		},
	})
}

func infrastructure() object {
	return named("", "cluster", &configv1.Infrastructure{
		Spec: configv1.InfrastructureSpec{PlatformSpec: configv1.PlatformSpec{Type: configv1.AWSPlatformType}},
		Status: configv1.InfrastructureStatus{
			InfrastructureName:     infraID,
			APIServerURL:           "https://api.shop.example.com:6443",
			APIServerInternalURL:   "https://api-int.shop.example.com:6443",
			ControlPlaneTopology:   configv1.HighlyAvailableTopologyMode,
			InfrastructureTopology: configv1.HighlyAvailableTopologyMode,
			CPUPartitioning:        configv1.CPUPartitioningNone,
			Platform:               configv1.AWSPlatformType,
			PlatformStatus: &configv1.PlatformStatus{
				Type: configv1.AWSPlatformType, AWS: &configv1.AWSPlatformStatus{Region: region},
			},
		},
	})
}

func clusterOperator(name string) object {
	return named("", name, &configv1.ClusterOperator{Status: configv1.ClusterOperatorStatus{
		Conditions: healthyConditions(configv1.OperatorDegraded),
		Versions:   []configv1.OperandVersion{{Name: "operator", Version: version}},
	}})
}

// healthyConditions returns the conditions of a healthy operator. failing is the type of the condition that would report
// a problem.
func healthyConditions(failing configv1.ClusterStatusConditionType) []configv1.ClusterOperatorStatusCondition {
	return []configv1.ClusterOperatorStatusCondition{
		{Type: configv1.OperatorAvailable, Status: configv1.ConditionTrue, LastTransitionTime: installedAt},
		{Type: configv1.OperatorProgressing, Status: configv1.ConditionFalse, LastTransitionTime: upgradedAt},
		{Type: failing, Status: configv1.ConditionFalse, LastTransitionTime: installedAt},
	}
}

func namespaces() []object {
	const (
		firstUID         = 1000500000
		uidsPerNamespace = 10000
	)
	var objects []object
	add := func(names string, labels, annotations stringMap) {
		for name := range strings.FieldsSeq(names) {
			uids := strconv.Itoa(firstUID+uidsPerNamespace*len(objects)) + "/" + strconv.Itoa(uidsPerNamespace)
			objects = append(objects, named("", name, &corev1.Namespace{
				ObjectMeta: metav1.ObjectMeta{
					Labels:      merge(labels, stringMap{corev1.LabelMetadataName: name}),
					Annotations: merge(annotations, stringMap{"openshift.io/sa.scc.uid-range": uids}),
				},
				Status: corev1.NamespaceStatus{Phase: corev1.NamespaceActive},
			}))
		}
	}
	monitored := stringMap{"openshift.io/cluster-monitoring": "true"}
	privileged := merge(monitored, stringMap{"pod-security.kubernetes.io/enforce": "privileged"})
	// The empty selector exempts a namespace from the cluster's default node selector.
	anyNode := stringMap{"openshift.io/node-selector": "", "workload.openshift.io/allowed": "management"}

	add("default kube-system", nil, nil)
	add("openshift-config", nil, anyNode)
	add(`openshift-ingress-canary openshift-ingress-operator openshift-network-diagnostics
		openshift-user-workload-monitoring`, monitored, anyNode)
	add(`openshift-cluster-csi-drivers openshift-dns openshift-image-registry openshift-ingress openshift-machine-api
		openshift-machine-config-operator openshift-monitoring openshift-ovn-kubernetes`, privileged, anyNode)
	add("payments", nil, stringMap{"openshift.io/display-name": "Payments"})
	add("shop", nil, stringMap{"openshift.io/display-name": "Web shop"})
	return objects
}
