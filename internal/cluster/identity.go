package cluster

import (
	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/util/version"
)

// ClusterVersion returns the cluster's ClusterVersion, or nil.
func (s *Snapshot) ClusterVersion() *configv1.ClusterVersion {
	return Get[*configv1.ClusterVersion](s, ClusterVersions, "", "version")
}

// Version returns the OpenShift release that the cluster runs or is upgrading to, without any pre-release suffix, or
// nil if it is not known.
func (s *Snapshot) Version() *version.Version {
	cv := s.ClusterVersion()
	if cv == nil {
		return nil
	}
	v, _ := version.ParseGeneric(cv.Status.Desired.Version) // It returns nil for a malformed version.
	return v
}

// AtLeast reports whether the cluster is known to run this release or a later one.
func (s *Snapshot) AtLeast(major, minor uint) bool {
	v := s.Version()
	return v != nil && v.AtLeast(version.MajorMinor(major, minor))
}

// Infrastructure returns the status of the cluster's Infrastructure object, or an empty status if that was not read.
func (s *Snapshot) Infrastructure() configv1.InfrastructureStatus {
	if infra := Get[*configv1.Infrastructure](s, Infrastructures, "", "cluster"); infra != nil {
		return infra.Status
	}
	return configv1.InfrastructureStatus{}
}

// Platform returns the platform that the cluster was installed on, or "" if it is not known.
func (s *Snapshot) Platform() configv1.PlatformType {
	infra := s.Infrastructure()
	if infra.PlatformStatus != nil && infra.PlatformStatus.Type != "" {
		return infra.PlatformStatus.Type
	}
	return infra.Platform //nolint:staticcheck // Clusters installed before 4.2 have only this field.
}

// OperatorCondition returns a condition of the named ClusterOperator, or an empty condition if it is missing.
func (s *Snapshot) OperatorCondition(name string, condition configv1.ClusterStatusConditionType) configv1.ClusterOperatorStatusCondition {
	if co := Get[*configv1.ClusterOperator](s, ClusterOperators, "", name); co != nil {
		for _, c := range co.Status.Conditions {
			if c.Type == condition {
				return c
			}
		}
	}
	return configv1.ClusterOperatorStatusCondition{}
}
