// Package component is the catalog of what moves to infra nodes: for each component, the object that configures it, the
// placement fields in that object, and the workloads that its operator makes of them.
package component

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
)

// Component is an entry of the catalog.
type Component struct {
	// Name is the component's key in a layout.
	Name string
	// Title is the product's name in prose.
	Title string
	// Default components move unless the layout says otherwise; the rest, only when it names them.
	Default bool
	// Operator is the ClusterOperator that reports on it, if any.
	Operator string
	// Kinds are those that Find reads, beyond cluster.CoreKinds.
	Kinds []cluster.Kind
	// Find returns what is installed.
	Find func(*cluster.Snapshot) []Instance

	// qualifiers are what may follow the name in a layout. One that ends in a slash goes on with an object's name.
	qualifiers []string
	// settings are what Kinds and Find were made from, if the component is a product.
	settings []setting
}

// Catalog returns every component, in the order in which they move. The router is last: if anything is wrong with the
// nodes, a component that carries no user traffic finds out first. A position is also a sync wave in rendered files, so a
// new component goes just before the router.
func Catalog() []Component {
	return []Component{
		dns, odf, localStorage,
		registry, monitoring, logging,
		gitops, pipelines, acm, acs, quay, serviceMesh, netObserv,
		observability, oadp, certManager, keda, vpa, resourceOverride,
		acmObservability, tempo, openTelemetry, kiali, hostedControlPlanes, lvmStorage, metalLB, fileIntegrity,
		router,
	}
}

// Kinds returns everything that a source must read for the catalog and a layout's components.
func Kinds(entries map[string]v1alpha1.Component) []cluster.Kind {
	var kinds []cluster.Kind
	for _, c := range Catalog() {
		kinds = append(kinds, c.Kinds...)
	}
	for _, name := range ownNames(entries) {
		kinds = append(kinds, ownKind(*entries[name].Object))
	}
	return kinds
}

// Instance is one object of a component, such as one IngressController. All its parts change in one write.
type Instance struct {
	// Name is the component's, followed by a slash and a qualifier where it has several instances.
	Name string
	// Kind and Object are what to edit. If Absent, the object does not exist yet and Object is a blank one.
	Kind   cluster.Kind
	Object cluster.Object
	Absent bool
	// Agent instances run on every node: they get tolerations, and never a selector.
	Agent bool
	// OnStorage agents must run on storage nodes too, so their Target includes the Storage pools.
	OnStorage bool
	// NeedsEviction says that the placement is added to pods as they are created. No template changes, so the pods that
	// are not PodUpdated have to be evicted.
	NeedsEviction   bool
	PlacementFields []PlacementField
	// Skip is what gets no placement. If that is everything, there are no PlacementFields.
	Skipped []Skip
	// NotForecast, if set, says which further workloads may move, and why that is not known.
	NotForecast string

	// Unseen says why the instance could not be read; then only Name and Agent are set.
	Unseen string
	// ConfigError says why its configuration cannot be edited.
	ConfigError string
	// Unmanaged says that its operator has been told to ignore the object.
	Unmanaged bool
	// KeepIfPinned leaves the instance where its owner has pinned it, unless the layout names the instance itself.
	KeepIfPinned bool
	// Extra returns what else must change in the same write.
	Extra func(Move) []edit.Change
	// ExtraFields are the fields that Extra may set beside the placement. The undo record names them too, but a cluster
	// that was changed through Git has none.
	ExtraFields []edit.Field

	Disruption DisruptionRisk

	// reach, if set, narrows a target's taints to those on the nodes where the instance has work.
	reach func(Target) []corev1.Taint
}

// Component returns the name of the instance's component.
func (in Instance) Component() string {
	name, _, _ := strings.Cut(in.Name, "/")
	return name
}

// Ref names the instance's object.
func (in Instance) Ref() cluster.Ref { return cluster.RefOf(in.Object) }

// Workloads returns those of the instance's workloads that exist.
func (in Instance) Workloads(s *cluster.Snapshot) []cluster.Workload {
	var all []cluster.Workload
	for _, part := range in.PlacementFields {
		all = append(all, part.ExistingWorkloads(s)...)
	}
	return all
}

// DisruptionRisk is what users stand to lose when an instance's pods restart or move.
type DisruptionRisk struct {
	// ServesTraffic means that a moment with no pod is an outage.
	ServesTraffic bool
	// ImagesInEmptyDir means that the registry's storage is an emptyDir.
	ImagesInEmptyDir bool
	// MonitoringData lists the workloads that keep monitoring data.
	MonitoringData []cluster.Ref
	// DataVolumes names the pods' volumes that hold the component's only copy of its data.
	DataVolumes []string
	// ScratchVolumes has patterns for the names of emptyDirs whose loss needs no warning of its own.
	ScratchVolumes []string
	// HostedControlPlane means that the pods are the control plane of another cluster.
	HostedControlPlane bool
	// TakesDisksOn, if set, returns the existing nodes whose unused disks the instance will take once it has moved.
	TakesDisksOn func(Move) []*corev1.Node
	// LoadBalancerPorts, if set, describes the node ports at which a balancer outside the cluster's control is aimed.
	LoadBalancerPorts string
}

// Instances returns every installed instance of every component, a layout's own included, in the order in which
// they move.
func Instances(s *cluster.Snapshot, entries map[string]v1alpha1.Component) []Instance {
	var all []Instance
	for _, c := range Catalog() {
		if c.Name == router.Name {
			for _, name := range ownNames(entries) {
				all = append(all, findOwn(s, name, entries[name]))
			}
		}
		all = append(all, c.Find(s)...)
	}
	return all
}

// Lookup returns the named component.
func Lookup(name string) (Component, bool) {
	catalog := Catalog()
	i := slices.IndexFunc(catalog, func(c Component) bool { return c.Name == name })
	if i < 0 {
		return Component{}, false
	}
	return catalog[i], true
}

// single finds a component's one object, and describes it from a typed view of it.
func single[T any](s *cluster.Snapshot, name string, kind cluster.Kind, objectName string, describe func(*T, *Instance)) []Instance {
	if o := s.Get(kind.Ref(kind.Namespace, objectName)); o != nil {
		return []Instance{viewed(name, kind, o, describe)}
	}
	return unseen(s, name, kind)
}

func viewed[T any](name string, kind cluster.Kind, o cluster.Object, describe func(*T, *Instance)) Instance {
	in := Instance{Name: name, Kind: kind, Object: o}
	var view T
	if err := edit.Convert(o, &view); err != nil {
		in.ConfigError = err.Error()
		return in
	}
	describe(&view, &in)
	return in
}

// unseen stands in for the instances that a source may have missed.
func unseen(s *cluster.Snapshot, name string, kind cluster.Kind) []Instance {
	if reason := s.Unseen(kind, ""); reason != "" {
		return []Instance{{Name: name, Unseen: reason}}
	}
	return nil
}
