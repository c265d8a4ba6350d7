package component

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/lists"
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
	// WhyNotForecast, if set, names workloads that are not forecast, and says why it is not known whether they will move.
	WhyNotForecast string

	// WhyIncomplete says why the object could not be read. If it is set, the only other fields with a value are Name and Agent.
	WhyIncomplete string
	// ConfigError says why the object cannot be edited.
	ConfigError string
	// Unmanaged says that the operator has been told to ignore the object.
	Unmanaged bool
	// KeepIfPinned says that the instance is not moved if its node selector asks for specific nodes outside the pool, unless
	// the layout names this exact instance.
	KeepIfPinned bool
	// ExtraFields are the fields other than the placement that a move may set. They are listed here because an object that
	// was changed through Git has no undo record that would list them.
	ExtraFields []edit.Field
	Disruption  DisruptionRisk

	// extraChanges, if set, returns what else must change in the same write as the placement.
	extraChanges func(Move) []edit.Change
	// relevantTaints, if set, narrows a target's taints to the taints of the nodes on which the instance should run.
	relevantTaints func(Target) []corev1.Taint
}

// Component returns the name of the instance's component.
func (in Instance) Component() string {
	name, _, _ := strings.Cut(in.Name, "/")
	return name
}

// Is reports whether name is the instance's name or a leading part of it. For "router/default", Is("router") is true.
func (in Instance) Is(name string) bool {
	return in.Name == name || strings.HasPrefix(in.Name, name+"/")
}

// Ref identifies the object that holds the instance's placement.
func (in Instance) Ref() cluster.Ref { return cluster.RefOf(in.Object) }

// Workloads returns the instance's workloads that exist in the cluster.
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

// findSingleton returns the instance of a component that is configured by one cluster-scoped object with a fixed name.
func findSingleton[T any](s *cluster.Snapshot, in Instance, objectName string, describe func(*T, *Instance)) []Instance {
	in.Object = s.Get(in.Kind.Ref("", objectName))
	if in.Object != nil {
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
