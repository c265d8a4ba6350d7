package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// InfraLayout says which nodes are infrastructure nodes and which components run on them.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="self.metadata.name == 'cluster'",message="a cluster has one InfraLayout, which must be named cluster"
// +kubebuilder:printcolumn:name=Mode,type=string,JSONPath=`.spec.mode`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Nodes,type=integer,JSONPath=`.status.nodes`
// +kubebuilder:printcolumn:name=Steps,type=integer,JSONPath=`.status.pendingSteps`
// +kubebuilder:printcolumn:name=Billable,type=integer,JSONPath=`.status.subscription.billableNodes`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type InfraLayout struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +optional
	// +kubebuilder:default={}
	Spec InfraLayoutSpec `json:"spec,omitzero"`

	// +optional
	Status InfraLayoutStatus `json:"status,omitzero"`
}

// InfraLayoutList is a list of InfraLayouts.
//
// +kubebuilder:object:root=true
type InfraLayoutList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []InfraLayout `json:"items"`
}

// InfraLayoutSpec is the desired state. Every field is optional.
//
// +kubebuilder:validation:XValidation:rule="self.isolation == 'Taint' || !has(self.pools) || self.pools.all(p, !has(p.taints) || size(p.taints) == 0)",message="pools may have taints only if isolation is Taint"
// +kubebuilder:validation:XValidation:rule="!has(self.components) || self.components.all(c, !has(self.components[c].pool) || (has(self.pools) && size(self.pools) > 0 ? self.pools.exists(p, p.name == self.components[c].pool && p.purpose == 'Infra') : self.components[c].pool == 'infra'))",message="a component's pool must name one of the layout's Infra pools"
type InfraLayoutSpec struct {
	Operation     `json:",inline"`
	ChangeControl `json:",inline"`

	// Pools are the groups of infrastructure nodes. If there are no pools, oc-infra uses the existing infra nodes, or
	// creates three machines if the cluster has no infra nodes.
	// +optional
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a.name == b.name))",message="each pool needs a name of its own"
	Pools []Pool `json:"pools,omitempty"`

	// Isolation is how applications are kept off the pools. The default is Taint.
	// +optional
	// +kubebuilder:default=Taint
	Isolation Isolation `json:"isolation,omitempty"`

	// Components sets, by component name, whether a component is moved and to which pool. A component that is not
	// listed moves only if it does so by default, as the router, the registry and monitoring do. An empty entry moves it.
	// +optional
	// +kubebuilder:validation:MaxProperties=256
	// +kubebuilder:validation:XValidation:rule="self.all(c, !has(self[c].volumes) || c == 'monitoring' || c.startsWith('monitoring/'))",message="volumes applies only to monitoring"
	// +kubebuilder:validation:XValidation:rule="self.all(c, !has(self[c].replicas) || c == 'router' || c.startsWith('router/'))",message="replicas applies only to routers"
	Components map[string]Component `json:"components,omitempty"`

	// ExemptWorkloads are workloads that you have decided are not applications. They may stay on infra nodes.
	// +optional
	ExemptWorkloads []ExemptWorkload `json:"exemptWorkloads,omitempty"`

	// MachineRemoval says whether a plan may delete Machines. With RequireAcceptance, each deletion needs the risk
	// machines-removed in acceptedRisks. The default is Allow.
	// +optional
	MachineRemoval MachineRemoval `json:"machineRemoval,omitempty"`

	// AcceptedRisks lists the risks that do not block a plan. Each entry is RULE, or RULE:NAME to accept it for one object.
	// +optional
	// +kubebuilder:validation:items:Pattern=`^[^:]+(:.+)?$`
	AcceptedRisks []string `json:"acceptedRisks,omitempty"`
}

// Pool is a group of nodes with the same purpose, labels and taints. Set at most one of machines, machineSets and nodes.
//
// +kubebuilder:validation:XValidation:rule="[has(self.machines), has(self.machineSets), has(self.nodes)].filter(given, given).size() <= 1",message="give at most one of machines, machineSets and nodes"
// +kubebuilder:validation:XValidation:rule="self.purpose != 'Storage' || self.workerRole == 'Keep'",message="storage nodes keep the worker role"
// +kubebuilder:validation:XValidation:rule="self.purpose != 'Storage' || !has(self.machines) || !has(self.machines.healthCheck) || !self.machines.healthCheck",message="a health check would delete machines that hold storage"
// +kubebuilder:validation:XValidation:rule="self.purpose != 'Storage' || !has(self.machines) || !has(self.machines.autoscale)",message="an autoscaler would delete machines that hold storage",fieldPath=".machines.autoscale"
// +kubebuilder:validation:XValidation:rule="!has(self.taints) || self.taints.all(t, self.purpose == 'Storage' ? t.key != 'node-role.kubernetes.io/infra' : t.key != 'node.ocs.openshift.io/storage')",message="a Storage pool may not have the infra taint, nor an Infra pool the storage taint"
type Pool struct {
	// Name is a DNS label. It is part of the names of the pool's MachineSets. The default is "infra".
	// +optional
	// +kubebuilder:default=infra
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name,omitempty"`

	// Purpose is what the nodes are for. The default is Infra.
	// +optional
	// +kubebuilder:default=Infra
	Purpose Purpose `json:"purpose,omitempty"`

	// Machines creates the nodes, by cloning worker MachineSets.
	// +optional
	Machines *Machines `json:"machines,omitempty"`

	// MachineSets adopts these existing MachineSets and their nodes.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	MachineSets []string `json:"machineSets,omitempty"`

	// Nodes adopts existing nodes.
	// +optional
	Nodes *Nodes `json:"nodes,omitempty"`

	// Labels are added to the nodes, in addition to the role labels.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// Taints keep applications off the nodes. The default is node-role.kubernetes.io/infra=reserved:NoSchedule.
	// +optional
	// +listType=map
	// +listMapKey=key
	// +listMapKey=effect
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:XValidation:rule="self.all(t, t.effect == 'NoSchedule' || t.effect == 'NoExecute' || t.effect == 'PreferNoSchedule')",message="an effect must be NoSchedule, NoExecute or PreferNoSchedule"
	// +kubebuilder:validation:XValidation:rule="self.all(t, !has(t.timeAdded) && !t.key.startsWith('node.kubernetes.io/'))",message="timeAdded and the taints under node.kubernetes.io/ are the cluster's to set"
	Taints []corev1.Taint `json:"taints,omitempty"`

	// WorkerRole says whether the nodes keep the worker role. The default is Keep.
	// +optional
	// +kubebuilder:default=Keep
	WorkerRole WorkerRole `json:"workerRole,omitempty"`

	// MachineConfigPool puts the nodes in the MachineConfigPool "infra", unless they are in a custom MachineConfigPool
	// already.
	// +optional
	MachineConfigPool bool `json:"machineConfigPool,omitempty"`
}

// Machines describes the Machines to create. Unset fields are inherited from the cloned MachineSet.
//
// +kubebuilder:validation:XValidation:rule="!has(self.instanceType) || !has(self.cpus) && !has(self.memory)",message="a platform takes either instanceType, or cpus and memory"
// +kubebuilder:validation:XValidation:rule="!has(self.autoscale) || !has(self.replicas)",message="give either replicas or autoscale",fieldPath=".autoscale"
type Machines struct {
	// Replicas is the total number of Machines in all zones. The default is 3.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	Replicas *int32 `json:"replicas,omitempty"`

	// Autoscale lets the cluster autoscaler choose the number of Machines. It cannot be used with replicas, or in a Storage pool.
	// +optional
	Autoscale *Autoscale `json:"autoscale,omitempty"`

	// Zones limits the machines to these zones.
	// +optional
	// +listType=set
	Zones []string `json:"zones,omitempty"`

	// From names the MachineSets to clone. The default is one worker MachineSet with running Machines from each zone.
	// +optional
	// +listType=set
	From []string `json:"from,omitempty"`

	Size `json:",inline"`

	// HealthCheck adds a MachineHealthCheck that replaces the pool's failed machines, one at a time.
	// +optional
	HealthCheck bool `json:"healthCheck,omitempty"`
}

// Autoscale bounds the total number of Machines in all zones.
//
// +kubebuilder:validation:XValidation:rule="self.min <= self.max",message="must not be above max",fieldPath=".min"
type Autoscale struct {
	// Min is the number of Machines that the pool starts with and always has. The components must fit on them.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	Min int32 `json:"min"`

	// Max is the largest number of Machines.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	Max int32 `json:"max"`
}

// Size is the size of a machine. A platform takes either InstanceType, or CPUs and Memory.
type Size struct {
	// InstanceType is the platform's name for the size: instance type, VM size, machine type, flavor or profile.
	// +optional
	InstanceType string `json:"instanceType,omitempty"`

	// CPUs is the number of virtual CPUs, on vSphere, Nutanix and oVirt, or of processors on PowerVS.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1024
	CPUs int32 `json:"cpus,omitempty"`

	// Memory is the amount of memory, such as 32Gi, on vSphere, Nutanix, oVirt and PowerVS.
	// +optional
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^[0-9.]+([kMGT]|[KMGT]i)?$`
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="type(self) == string || self >= 1073741824",message="a number without a unit is bytes; write an amount such as 32Gi"
	Memory *resource.Quantity `json:"memory,omitempty"`

	// Disk is the size of the root disk, such as 200Gi.
	// +optional
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^[0-9.]+([kMGT]|[KMGT]i)?$`
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="type(self) == string || self >= 1073741824",message="a number without a unit is bytes; write an amount such as 32Gi"
	Disk *resource.Quantity `json:"disk,omitempty"`
}

// Nodes selects existing nodes. Exactly one field must be set.
//
// +kubebuilder:validation:XValidation:rule="(has(self.names) && size(self.names) > 0) != has(self.selector)",message="give either names or a selector"
type Nodes struct {
	// Names lists the nodes.
	// +optional
	// +listType=set
	Names []string `json:"names,omitempty"`

	// Selector matches the nodes by label. It never selects control-plane nodes, and in an Infra pool it never selects
	// storage nodes.
	// +optional
	// +kubebuilder:validation:XValidation:rule="has(self.matchLabels) && size(self.matchLabels) > 0 || has(self.matchExpressions) && size(self.matchExpressions) > 0",message="an empty selector would take every worker"
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
}

// Component says whether and where one component moves.
//
// +kubebuilder:validation:XValidation:rule="has(self.object) ? has(self.tolerationsPath) : !has(self.selectorPath) && !has(self.tolerationsPath) && !has(self.workloads)",message="a component of your own needs both object and tolerationsPath"
type Component struct {
	// Pool names the pool to run on. The default is the first Infra pool.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Pool string `json:"pool,omitempty"`

	// Manage, if false, stops oc-infra from changing the component.
	// +optional
	Manage *bool `json:"manage,omitempty"`

	// Volumes applies only to monitoring. It says what to do with a Prometheus, Alertmanager or Thanos Ruler whose volumes
	// cannot be used on the pool, because they are local to other nodes or in another zone. Block, the default, blocks the
	// plan. Stay moves the rest of monitoring and leaves that workload where it is. Recreate deletes one replica's claim at a
	// time, so that the replica gets a new volume on the pool and loses its history.
	// +optional
	Volumes VolumePolicy `json:"volumes,omitempty"`

	// Replicas applies only to routers. It is a number from 1 to 1000, or PerNode for one router on each node of the pool.
	// If it is not set, the IngressController keeps its own replicas.
	// +optional
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="type(self) == string ? self == 'PerNode' : self >= 1 && self <= 1000",message="must be a number from 1 to 1000 without quotes, or PerNode"
	Replicas *intstr.IntOrString `json:"replicas,omitempty"`

	// Object defines a custom component. It can be any object that has fields for a node selector and tolerations.
	// +optional
	Object *ObjectReference `json:"object,omitempty"`

	// SelectorPath is the field of the object that holds a node selector as a map, such as spec.nodeSelector. Omit it for
	// an agent that runs on every node.
	// +optional
	SelectorPath string `json:"selectorPath,omitempty"`

	// TolerationsPath is the field of the object that holds a list of tolerations, such as spec.tolerations. It is required
	// if object is set.
	// +optional
	TolerationsPath string `json:"tolerationsPath,omitempty"`

	// Workloads are the workloads whose pods get the object's node selector and tolerations. oc-infra checks that they can
	// be scheduled and waits for their rollout. The default is the object if it is a workload, and otherwise none.
	// +optional
	Workloads []WorkloadReference `json:"workloads,omitempty"`
}

// PerNode is the value of a router's replicas that asks for one router on each node of its pool.
const PerNode = "PerNode"

// ObjectReference names an object of any kind except Secret, Node and Pod.
//
// +kubebuilder:validation:XValidation:rule="self.apiVersion != 'v1' || self.kind != 'Secret' && self.kind != 'Node' && self.kind != 'Pod'",message="a Secret, Node or Pod cannot be a component"
type ObjectReference struct {
	// APIVersion is the group and version, such as example.com/v1.
	APIVersion string `json:"apiVersion"`

	// Kind is the object's kind.
	Kind string `json:"kind"`

	// Namespace is empty for a cluster-scoped object.
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// Name is the object's name.
	Name string `json:"name"`
}

// WorkloadReference names a Deployment, StatefulSet, DaemonSet or CronJob.
type WorkloadReference struct {
	// Kind is the workload's kind.
	// +kubebuilder:validation:Enum=Deployment;StatefulSet;DaemonSet;CronJob
	Kind string `json:"kind"`

	// Namespace is the workload's namespace. The default is the namespace of the component's object.
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// Name is the workload's name.
	Name string `json:"name"`
}

// ExemptWorkload declares that a workload supports the cluster and is not an application.
type ExemptWorkload struct {
	// Namespace is the workload's namespace.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace"`

	// Name is the name of a Deployment, DaemonSet or other owner of pods. Empty means the whole namespace.
	// +optional
	Name string `json:"name,omitempty"`

	// Reason explains the exemption. It is shown in the reports that the exemption affects.
	// +optional
	Reason string `json:"reason,omitempty"`
}

// Purpose is what a pool's nodes are for.
// +kubebuilder:validation:Enum=Infra;Storage
type Purpose string

// The purposes of a pool.
const (
	PurposeInfra   Purpose = "Infra"
	PurposeStorage Purpose = "Storage"
)

// Isolation is how applications are kept off infrastructure nodes.
// +kubebuilder:validation:Enum=Taint;NodeSelector;None
type Isolation string

// The values of Isolation.
const (
	IsolationTaint        Isolation = "Taint"
	IsolationNodeSelector Isolation = "NodeSelector"
	IsolationNone         Isolation = "None"
)

// MachineRemoval says whether deleting a Machine needs an accepted risk.
// +kubebuilder:validation:Enum=Allow;RequireAcceptance
type MachineRemoval string

// The values of MachineRemoval.
const (
	MachineRemovalAllow             MachineRemoval = "Allow"
	MachineRemovalRequireAcceptance MachineRemoval = "RequireAcceptance"
)

// VolumePolicy says what to do with monitoring volumes that cannot be used on the pool.
// +kubebuilder:validation:Enum=Block;Stay;Recreate
type VolumePolicy string

// The values of VolumePolicy.
const (
	VolumesBlock    VolumePolicy = "Block"
	VolumesStay     VolumePolicy = "Stay"
	VolumesRecreate VolumePolicy = "Recreate"
)

// WorkerRole says whether a pool's nodes keep the label node-role.kubernetes.io/worker.
// +kubebuilder:validation:Enum=Keep;Remove
type WorkerRole string

// The values of WorkerRole. Remove implies machineConfigPool: true.
const (
	WorkerRoleKeep   WorkerRole = "Keep"
	WorkerRoleRemove WorkerRole = "Remove"
)
