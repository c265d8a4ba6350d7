package component

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
)

// FeatureGates is the kind of FeatureGate/cluster. oc-infra only reads it. It is not in any catalog entry, because the
// generated RBAC role allows patching every kind in the catalog.
var FeatureGates = clusterScoped("config.openshift.io/v1", "FeatureGate", "featuregates")

// PreviewEnabled reports whether a Technology Preview feature gate is on, and whether that is known.
func PreviewEnabled(s *cluster.Snapshot, name string) (enabled, known bool) {
	if enabled, listed := listedGate(s, name); listed {
		return enabled, true
	}
	if gate := featureGate(s); gate != nil && gate.Spec.FeatureSet == configv1.TechPreviewNoUpgrade {
		return true, true
	}
	return false, hasDefaultFeatures(s)
}

func featureGate(s *cluster.Snapshot) *configv1.FeatureGate {
	var gate configv1.FeatureGate
	if o := s.Get(FeatureGates.Ref("", "cluster")); o == nil || edit.Convert(o, &gate) != nil {
		return nil
	}
	return &gate
}

// listedGate looks a gate up in the status of FeatureGate/cluster, under the cluster's current version.
func listedGate(s *cluster.Snapshot, name string) (enabled, listed bool) {
	gate := featureGate(s)
	clusterVersion := s.ClusterVersion()
	if gate == nil || clusterVersion == nil {
		return false, false
	}
	hasName := func(a configv1.FeatureGateAttributes) bool { return string(a.Name) == name }
	for _, details := range gate.Status.FeatureGates {
		if details.Version == clusterVersion.Status.Desired.Version {
			enabled = slices.ContainsFunc(details.Enabled, hasName)
			return enabled, enabled || slices.ContainsFunc(details.Disabled, hasName)
		}
	}
	return false, false
}

// hasDefaultFeatures reports whether the cluster is known to run the default feature set. If the input has no
// FeatureGate, it checks the ClusterOperator config-operator, which from 4.13 is Upgradeable only with the default
// feature set.
func hasDefaultFeatures(s *cluster.Snapshot) bool {
	if gate := featureGate(s); gate != nil {
		return gate.Spec.FeatureSet == configv1.Default
	}
	return s.OperatorCondition("config-operator", configv1.OperatorUpgradeable).Status == configv1.ConditionTrue
}
