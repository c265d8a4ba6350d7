package simulated

import (
	"github.com/openshift/cluster-autoscaler-operator/pkg/controller/machineautoscaler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// addMachineAutoscalerController adds OpenShift's real MachineAutoscaler controller to the manager. That controller
// copies a MachineAutoscaler's bounds to its MachineSet. The cluster autoscaler, which acts on the bounds, does not run in
// the lab.
func addMachineAutoscalerController(mgr manager.Manager) error {
	return machineautoscaler.NewReconciler(mgr, machineautoscaler.Config{
		Namespace: "openshift-machine-api", SupportedTargetGVKs: machineautoscaler.DefaultSupportedTargetGVKs(),
	}).AddToManager(mgr)
}
