package component

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// Instance is one object that configures a component, such as one IngressController. All its fields change in one write.
type Instance struct {
	// Name starts with the component's name: "registry", "router/default".
	Name string
	// Kind and Object are what to edit. If Absent is set, the object does not exist yet and Object has only its name.
	Kind   cluster.Kind
	Object cluster.Object
	Absent bool
	// Agent instances run on every node, so they get tolerations but never a node selector.
	Agent bool
	// NeedsEviction says that the placement is added to pods at admission. No pod template changes, so the existing pods
	// move only when they are evicted.
	NeedsEviction   bool
	PlacementFields []PlacementField
	// Skipped lists the workloads for which no placement is written.
	Skipped []Skip
	// NoForecastReason, if set, names further workloads that may move, and says why that is not known.
	NoForecastReason string

	// WhyIncomplete says why the object could not be read. If it is set, only Name and Agent are set too.
	WhyIncomplete string
	// ConfigError says why the object cannot be edited.
	ConfigError string
	// Unmanaged says that the operator has been told to ignore the object.
	Unmanaged bool
	// KeepIfPinned keeps a node selector that asks for other nodes, unless the layout names this exact instance.
	KeepIfPinned bool
	// ExtraFields are the fields other than the placement that a move may set. They are listed here because a cluster that
	// was changed through Git has no undo record to name them.
	ExtraFields []edit.Field
	Disruption  DisruptionRisk

	// extraChanges, if set, returns what else must change in the same write as the placement.
	extraChanges func(Move) []edit.Change
	// relevantTaints, if set, returns those of a target's taints that are on nodes where the instance should run.
	relevantTaints func(Target) []corev1.Taint
}

// DisruptionRisk is what users can lose when an instance's pods restart or move.
type DisruptionRisk struct {
	// ServesTraffic means that any moment without a ready pod is an outage.
	ServesTraffic bool
	// ImagesInEmptyDir means that the image registry's storage is an emptyDir.
	ImagesInEmptyDir bool
	// MonitoringData lists the workloads that store metrics or silences.
	MonitoringData []cluster.Ref
	// DataVolumes names the pod volumes that hold the only copy of the component's data.
	DataVolumes []string
	// ScratchVolumes has glob patterns for the names of emptyDirs that can be lost without a warning.
	ScratchVolumes []string
	// HostedControlPlane means that the pods are the control plane of another cluster.
	HostedControlPlane bool
	// TakesDisksOn, if set, returns the existing nodes whose unused disks the instance will claim after the move.
	TakesDisksOn func(Move) []*corev1.Node
	// LoadBalancer is nil unless a load balancer that the cluster does not manage sends traffic to the instance's nodes.
	LoadBalancer *LoadBalancerPorts
}

// LoadBalancerPorts says where a load balancer reaches a router: at Ports, or at the node ports of Service.
type LoadBalancerPorts struct {
	Ports           []int32
	HealthCheckPort int32
	// Service is NAMESPACE/NAME.
	Service string
}

func (p *LoadBalancerPorts) String() string {
	if p.Service != "" {
		return "the node ports of Service " + p.Service
	}
	return fmt.Sprintf("ports %d and %d (health check on %d)", p.Ports[0], p.Ports[1], p.HealthCheckPort)
}

// Component returns the name of the instance's component.
func (in Instance) Component() string {
	name, _, _ := strings.Cut(in.Name, "/")
	return name
}

// Is reports whether name is the instance's name or a prefix of it: "router/default" is "router".
func (in Instance) Is(name string) bool {
	return in.Name == name || strings.HasPrefix(in.Name, name+"/")
}

// Ref identifies the object that holds the instance's placement.
func (in Instance) Ref() cluster.Ref { return cluster.RefOf(in.Object) }

// Workloads returns those of the instance's workloads that exist.
func (in Instance) Workloads(s *cluster.Snapshot) []cluster.Workload {
	return lists.FlatMap(in.PlacementFields, func(f PlacementField) []cluster.Workload { return f.ExistingWorkloads(s) })
}

// Placements reads the current value of each of the instance's PlacementFields.
func (in Instance) Placements() ([]Placement, error) {
	content, err := cluster.ToMap(in.Object)
	if err != nil {
		return nil, err
	}
	doc := edit.Open(content)
	placements := make([]Placement, len(in.PlacementFields))
	for i, field := range in.PlacementFields {
		if placements[i], err = field.read(doc); err != nil {
			return nil, err
		}
	}
	return placements, nil
}

// validated returns the instance with ConfigError set if one of its fields holds something other than a placement.
func (in Instance) validated() Instance {
	if _, err := in.Placements(); err != nil && in.ConfigError == "" {
		in.ConfigError = err.Error()
	}
	return in
}

// Skip explains why no placement is written for some workloads: the operator would ignore, reject or overwrite it.
type Skip struct {
	// Workloads is empty if none of them was in the input.
	Workloads []cluster.Ref
	// Reason is a clause that can follow "because". Fix is one or more sentences.
	Reason, Fix string
}

// skip adds workloads to in.Skipped, which has one entry for each reason.
func (in *Instance) skip(why Skip, workloads []cluster.Ref) {
	i := slices.IndexFunc(in.Skipped, func(other Skip) bool { return other.Reason == why.Reason })
	if i < 0 {
		i, in.Skipped = len(in.Skipped), append(in.Skipped, why)
	}
	in.Skipped[i].Workloads = lists.AppendUnique(in.Skipped[i].Workloads, workloads...)
}

// NothingToPlace reports whether all of the instance's fields were skipped.
func (in Instance) NothingToPlace() bool { return len(in.PlacementFields) == 0 && len(in.Skipped) > 0 }

// SkipSummary combines an instance's Skips into the text of one finding.
type SkipSummary struct {
	Workloads    []cluster.Ref
	Message, Fix string
}

// SummarizeSkipped describes the skipped workloads for which include returns true. If the instance has NothingToPlace
// and no known workloads, it describes the object instead. It returns false if there is nothing to report.
func (in Instance) SummarizeSkipped(include func(cluster.Ref) bool) (SkipSummary, bool) {
	var all []cluster.Ref
	var messages, fixes []string
	for _, skip := range in.Skipped {
		var names []string
		for _, ref := range lists.Filter(skip.Workloads, include) {
			all, names = append(all, ref), append(names, ref.Name)
		}
		switch {
		case len(names) > 0:
			messages = append(messages, fmt.Sprintf("oc-infra does not place %s, because %s.", phrase.ShortList(names), skip.Reason))
		case len(skip.Workloads) == 0 && in.NothingToPlace():
			messages = append(messages, fmt.Sprintf("oc-infra does not edit this %s, because %s.", in.Kind.Kind, skip.Reason))
		default:
			continue
		}
		fixes = lists.AppendUnique(fixes, skip.Fix)
	}
	return SkipSummary{all, strings.Join(messages, " "), strings.Join(fixes, " ")}, len(messages) > 0
}

// findSingleton returns the instance of a component that is configured by one cluster-scoped object with a fixed name.
func findSingleton[T any](s *cluster.Snapshot, in Instance, objectName string, describe func(*T, *Instance)) []Instance {
	if in.Object = s.Get(in.Kind.Ref("", objectName)); in.Object != nil {
		return []Instance{describeAs(in, describe)}
	}
	if reason := s.WhyIncomplete(in.Kind, ""); reason != "" {
		return []Instance{{Name: in.Name, Agent: in.Agent, WhyIncomplete: reason}}
	}
	return nil
}

// describeAs converts the instance's object to its API type T, from which describe fills in the rest of the instance.
func describeAs[T any](in Instance, describe func(*T, *Instance)) Instance {
	var typed T
	if err := edit.Convert(in.Object, &typed); err != nil {
		in.ConfigError = err.Error()
		return in
	}
	describe(&typed, &in)
	return in
}

func emptyObject(kind cluster.Kind, namespace, name string) cluster.Object {
	o := kind.New()
	o.SetNamespace(namespace)
	o.SetName(name)
	return o
}
