package planner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/layout"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/pool"
)

// Options are what Make plans for.
type Options struct {
	// Layout is nil for the layout that is recorded in the cluster or, if there is none, the default layout.
	Layout *v1alpha1.InfraLayoutSpec
	// Replicas, InstanceType and Nodes override the first Infra pool.
	Replicas     *int32
	InstanceType string
	Nodes        []string
	// Accept adds to the layout's accepted risks.
	Accept []string
	// Until is the last stage to carry out, or "".
	Until plan.Stage
	// Only, if set, names the components or instances to move.
	Only []string
	// DefaultSizes, if not nil, is what Plan.DefaultSizes returned for an earlier plan. This plan then uses those machine sizes
	// and chooses none, so that a run creates the sizes that the user was shown.
	DefaultSizes map[string]map[string]v1alpha1.Size
}

// spec returns the layout to plan for.
func (o Options) spec(s *cluster.Snapshot, recorded *pool.Record) (v1alpha1.InfraLayoutSpec, error) {
	var spec v1alpha1.InfraLayoutSpec
	switch {
	case o.Layout != nil:
		spec = *o.Layout.DeepCopy()
	case recorded != nil:
		spec = *recorded.Layout.DeepCopy()
		dropDeletedNames(s, &spec)
	}
	if err := o.overridePool(&spec); err != nil {
		return spec, err
	}
	if o.Until != "" && !slices.Contains(plan.Stages(), o.Until) {
		names := lists.Map(plan.Stages(), func(stage plan.Stage) string { return string(stage) })
		return spec, unknownName("stage", string(o.Until), names)
	}
	return spec, errors.Join(layout.Validate(&spec), component.KnownNames(&spec).ToAggregate(),
		checkAccepted(slices.Concat(spec.AcceptedRisks, o.Accept)))
}

// dropDeletedNames removes from a recorded layout the nodes and MachineSets that no longer exist. An unknown name is an
// error only in a layout that the user passes.
func dropDeletedNames(s *cluster.Snapshot, spec *v1alpha1.InfraLayoutSpec) {
	isDeletedMachineSet := func(name string) bool {
		return s.MachineSet(name) == nil && s.WhyIncomplete(cluster.MachineSets, "") == ""
	}
	isDeletedNode := func(name string) bool { return s.Node(name) == nil && s.WhyIncomplete(cluster.Nodes, "") == "" }
	for i := range spec.Pools {
		p := &spec.Pools[i]
		p.MachineSets = slices.DeleteFunc(p.MachineSets, isDeletedMachineSet)
		if p.Machines != nil {
			p.Machines.From = slices.DeleteFunc(p.Machines.From, isDeletedMachineSet)
		}
		if p.Nodes != nil && p.Nodes.Selector == nil {
			p.Nodes.Names = slices.DeleteFunc(p.Nodes.Names, isDeletedNode)
			if len(p.Nodes.Names) == 0 {
				p.Nodes = nil
			}
		}
	}
}

// overridePool applies --replicas, --instance-type and --nodes to the first Infra pool.
func (o Options) overridePool(spec *v1alpha1.InfraLayoutSpec) error {
	createsMachines := o.Replicas != nil || o.InstanceType != ""
	if !createsMachines && len(o.Nodes) == 0 {
		return nil
	}
	if createsMachines && len(o.Nodes) > 0 {
		return errors.New("--nodes takes nodes that exist, so it cannot go with --replicas or --instance-type")
	}
	i := slices.IndexFunc(spec.Pools, func(p v1alpha1.Pool) bool { return p.Purpose != v1alpha1.PurposeStorage })
	if i < 0 {
		i = 0
		spec.Pools = slices.Insert(spec.Pools, i, v1alpha1.Pool{})
	}
	p := &spec.Pools[i]
	p.Nodes, p.MachineSets = nil, nil
	if !createsMachines {
		p.Machines = nil
		p.Nodes = &v1alpha1.Nodes{Names: o.Nodes}
		return nil
	}
	p.Machines = cmp.Or(p.Machines, &v1alpha1.Machines{})
	if o.Replicas != nil && p.Machines.Autoscale != nil {
		return errors.New("--replicas cannot go with machines.autoscale, which the layout sets; change the layout, and pass it with -f")
	}
	p.Machines.Replicas = cmp.Or(o.Replicas, p.Machines.Replicas)
	if o.InstanceType != "" {
		p.Machines.Size = v1alpha1.Size{InstanceType: o.InstanceType, Disk: p.Machines.Disk}
	}
	return nil
}

// checkAccepted returns an error if an accepted risk names a rule that is not a risk.
func checkAccepted(accepted []string) error {
	for _, entry := range accepted {
		if name, _, _ := strings.Cut(entry, ":"); !slices.Contains(rule.Risks(), name) {
			return unknownName("risk", name, rule.Risks())
		}
	}
	return nil
}

// checkOnly refuses a name in --only that matches no instance, because the run would succeed and move nothing.
func checkOnly(only []string, instances []component.Instance) error {
	known := sets.New[string]()
	for _, in := range instances {
		known.Insert(in.Component(), in.Name)
	}
	for _, name := range only {
		if !known.Has(name) {
			return unknownName("installed component", name, sets.List(known))
		}
	}
	return nil
}

// isSelected reports whether --only includes an instance.
func isSelected(only []string, in component.Instance) bool {
	return len(only) == 0 || slices.ContainsFunc(only, in.Is)
}

func unknownName(what, name string, known []string) error {
	return fmt.Errorf("there is no %s %q%s", what, name, cmp.Or(phrase.DidYouMean(name, known), "; there are "+phrase.List(known)))
}
