package planner

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/layout"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
)

// Options are what Make plans for.
type Options struct {
	// Layout is nil for the layout that the cluster's objects record, or else the default one.
	Layout *v1alpha1.InfraLayoutSpec
	// Replicas, InstanceType and Nodes change the first Infra pool.
	Replicas     *int32
	InstanceType string
	Nodes        []string
	// Accept adds to the layout's accepted risks.
	Accept []string
	// Until is the last stage to carry out, or "".
	Until Stage
	// Only, if set, names the components or instances to move.
	Only []string
}

// spec returns the layout to plan for.
func (o Options) spec(s *cluster.Snapshot, recorded *pool.Record) (v1alpha1.InfraLayoutSpec, error) {
	var spec v1alpha1.InfraLayoutSpec
	switch {
	case o.Layout != nil:
		spec = *o.Layout.DeepCopy()
	case recorded != nil:
		spec = *recorded.Layout.DeepCopy()
		dropVanished(s, &spec)
	}
	if err := o.applyShorthands(&spec); err != nil {
		return spec, err
	}
	if o.Until != "" && !slices.Contains(Stages(), o.Until) {
		return spec, unknown("stage", string(o.Until), asStrings(Stages()))
	}
	return spec, errors.Join(layout.Validate(&spec), component.ValidateNames(spec.Components), checkAccepted(slices.Concat(spec.AcceptedRisks, o.Accept)))
}

// dropVanished forgets recorded nodes and sets that are gone. Only a name that someone has just typed is worth an error.
func dropVanished(s *cluster.Snapshot, spec *v1alpha1.InfraLayoutSpec) {
	for i := range spec.Pools {
		p := &spec.Pools[i]
		p.MachineSets = slices.DeleteFunc(p.MachineSets, func(name string) bool { return s.MachineSet(name) == nil })
		if p.Machines != nil {
			p.Machines.From = slices.DeleteFunc(p.Machines.From, func(name string) bool { return s.MachineSet(name) == nil })
		}
		if p.Nodes != nil && p.Nodes.Selector == nil {
			if p.Nodes.Names = slices.DeleteFunc(p.Nodes.Names, func(name string) bool { return s.Node(name) == nil }); len(p.Nodes.Names) == 0 {
				p.Nodes = nil
			}
		}
	}
}

func (o Options) applyShorthands(spec *v1alpha1.InfraLayoutSpec) error {
	creates := o.Replicas != nil || o.InstanceType != ""
	if !creates && len(o.Nodes) == 0 {
		return nil
	}
	if creates && len(o.Nodes) > 0 {
		return errors.New("--nodes takes nodes that exist, so it cannot go with --replicas or --instance-type")
	}
	i := slices.IndexFunc(spec.Pools, func(p v1alpha1.Pool) bool { return p.Purpose != v1alpha1.PurposeStorage })
	if i < 0 {
		i, spec.Pools = 0, slices.Insert(spec.Pools, 0, v1alpha1.Pool{})
	}
	p := &spec.Pools[i]
	p.Nodes, p.MachineSets = nil, nil
	if !creates {
		p.Machines, p.Nodes = nil, &v1alpha1.Nodes{Names: o.Nodes}
		return nil
	}
	if p.Machines == nil {
		p.Machines = &v1alpha1.Machines{}
	}
	if o.Replicas != nil {
		p.Machines.Replicas = o.Replicas
	}
	if o.InstanceType != "" {
		p.Machines.Size = v1alpha1.Size{InstanceType: o.InstanceType, Disk: p.Machines.Disk}
	}
	return nil
}

func checkAccepted(accepted []string) error {
	var risks []string
	for _, rule := range Rules() {
		if rule.Risk {
			risks = append(risks, rule.Name)
		}
	}
	for _, entry := range accepted {
		if name, _, _ := strings.Cut(entry, ":"); !slices.Contains(risks, name) {
			return unknown("risk", name, risks)
		}
	}
	return nil
}

// checkOnly refuses a name that picks no instance: the run would succeed and move nothing.
func checkOnly(only []string, instances []component.Instance) error {
	var known []string
	for _, in := range instances {
		known = append(known, in.Component(), in.Name)
	}
	slices.Sort(known)
	for _, name := range only {
		if !slices.Contains(known, name) {
			return unknown("installed component", name, slices.Compact(known))
		}
	}
	return nil
}

func picks(only []string, in component.Instance) bool {
	return len(only) == 0 || slices.ContainsFunc(only, in.Is)
}

func unknown(what, name string, known []string) error {
	if near := phrase.Suggest(name, known); near != "" {
		return fmt.Errorf("there is no %s %q; did you mean %q?", what, name, near)
	}
	return fmt.Errorf("there is no %s %q; there are %s", what, name, phrase.List(known))
}

func asStrings[T ~string](values []T) []string {
	list := make([]string, len(values))
	for i, value := range values {
		list[i] = string(value)
	}
	return list
}
