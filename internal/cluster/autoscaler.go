package cluster

// The kinds of OpenShift's cluster autoscaler operator.
var (
	MachineAutoscalers = Custom("autoscaling.openshift.io", "v1beta1", "MachineAutoscaler", "machineautoscalers").In(MachineNamespace)
	ClusterAutoscalers = Custom("autoscaling.openshift.io", "v1", "ClusterAutoscaler", "clusterautoscalers")
)

// The annotations that the cluster autoscaler operator puts on the target of a MachineAutoscaler. The cluster autoscaler reads
// only the minimum and the maximum, and does not scale a MachineSet that lacks them.
const (
	AutoscalerMinAnnotation = "machine.openshift.io/cluster-api-autoscaler-node-group-min-size"
	AutoscalerMaxAnnotation = "machine.openshift.io/cluster-api-autoscaler-node-group-max-size"
	// AutoscalerOwnerAnnotation names the MachineAutoscaler, as NAMESPACE/NAME.
	AutoscalerOwnerAnnotation = "autoscaling.openshift.io/machineautoscaler"
)
