package planner

import "github.com/infranodes/oc-infra/internal/finding"

// Rules returns the rules that only plans have, risks among them.
func Rules() []finding.Rule {
	return append([]finding.Rule{
		unsupportedCluster, monitoringHistoryLost, registryDataLoss, podDataLoss, componentDowntime,
		routerBackendsChange, gitopsOwned, nodeReboot, kubeletConfigLost, clusterNotSettled, selectorTermDropped,
		hostedControlPlaneRestart, disksTaken,
		placementIgnored,
	}, safetyRules...)
}
