package audit

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// wholeCluster is the object of a finding that is about no one node or workload.
var wholeCluster = cluster.Infrastructures.Ref("", "cluster")

// subject is the cluster under audit, with what several rules need to know of it.
type subject struct {
	*cluster.Snapshot
	Options
	classifier *subscription.Classifier
	nodes      []*corev1.Node
	// infra are the nodes for components. labelled adds the storage nodes that claim the same exemption.
	infra, labelled []*corev1.Node
	// shared are the control-plane and storage nodes that serve as infra nodes too. hosts are infra and shared together.
	shared, hosts []*corev1.Node
	instances     []instance
	// placement is the outcome of placement-unschedulable, once another rule has asked for it.
	placement *check
}

// instance is a component's instance, with its placement and what the layout asks for it.
type instance struct {
	component.Instance
	wish component.LayoutSettings
	// placements go with Parts, which are dropped if they cannot be read.
	placements []component.Placement
}

func newSubject(s *cluster.Snapshot, o Options) *subject {
	sub := &subject{
		Snapshot: s, Options: o, classifier: subscription.NewClassifier(s, o.Layout.ExemptWorkloads),
		nodes: s.Nodes(), infra: s.NodesWhere(cluster.IsInfra),
		labelled: s.NodesWhere(func(n *corev1.Node) bool { return cluster.HasInfraLabel(n) && !cluster.IsControlPlane(n) }),
	}
	for _, found := range component.Instances(s, o.Layout.Components) {
		in := instance{Instance: found, wish: component.LayoutSettingsFor(found, o.Layout.Components)}
		if in.Unseen == "" && in.ConfigError == "" {
			var err error
			if in.placements, err = in.Placements(); err != nil {
				in.ConfigError = err.Error()
			}
		}
		for i := range in.placements {
			// An empty selector leaves the choice to the operator, just as a missing one does.
			if len(in.placements[i].Selector) == 0 {
				in.placements[i].Selector = nil
			}
		}
		if in.placements == nil {
			in.PlacementFields = nil
		}
		sub.instances = append(sub.instances, in)
	}
	sub.shared = sub.sharedNodes()
	sub.hosts = slices.Concat(sub.infra, sub.shared)
	return sub
}

// controlPlaneOnly reports whether the cluster is a single-node, two-node or compact one, with no place for infra nodes.
func (s *subject) controlPlaneOnly() bool {
	return s.Unseen(cluster.Nodes, "") == "" && len(filter.Where(s.nodes, cluster.IsControlPlane)) == len(s.nodes)
}

// check is one rule being checked.
type check struct {
	*subject
	rule     finding.Rule
	findings []finding.Finding
	reported map[cluster.Ref]bool
	// gaps say why the rule could not be checked in full.
	gaps []string
	// unseen names the components that could not be checked, and unseenWhy has the reason for the first.
	unseen    []string
	unseenWhy string
}

func (c *check) report(object cluster.Ref, message, fix string) {
	c.reportAs(c.rule.Severity, object, message, fix)
}

// reportAs keeps the first finding on an object.
func (c *check) reportAs(severity finding.Severity, object cluster.Ref, message, fix string) {
	if !c.reported[object] {
		c.reported[object] = true
		f := c.rule.On(object, message, finding.Advice(fix))
		f.Severity = severity
		c.findings = append(c.findings, f)
	}
}

func (c *check) skip(reason string) { c.gaps = filter.AppendNew(c.gaps, reason) }

// whyUnchecked returns "" if the rule was checked in full.
func (c *check) whyUnchecked() string {
	if len(c.unseen) > 0 {
		c.skip(fmt.Sprintf("the settings of %s were not seen (%s)", phrase.Some(c.unseen), c.unseenWhy))
	}
	return joinSome(c.gaps, "; ")
}

// sees reports whether every object of these kinds was seen. If not, the rule is listed as unchecked.
func (c *check) sees(kinds ...cluster.Kind) bool { return c.seesIn("", kinds...) }

func (c *check) seesIn(namespace string, kinds ...cluster.Kind) bool {
	for _, kind := range kinds {
		if why := c.Unseen(kind, namespace); why != "" {
			c.skip(why)
			return false
		}
	}
	return true
}

func (c *check) seesVersion() bool {
	if c.Version() == nil {
		c.skip("the cluster's version is not known")
	}
	return c.Version() != nil
}

// readable reports whether an instance's placement is known. If not, the rule is listed as unchecked.
func (c *check) readable(in instance) bool {
	switch {
	case in.Unseen != "":
		// Each has a reason of its own, but they all say much the same.
		c.unseen, c.unseenWhy = filter.AppendNew(c.unseen, in.Component()), cmp.Or(c.unseenWhy, in.Unseen)
	case in.ConfigError != "":
		c.skip("the placement of " + in.Name + " cannot be read: " + in.ConfigError)
	}
	return in.Unseen == "" && in.ConfigError == ""
}

// seesWorkloads reports whether each of a part's workloads was seen, or is known not to exist.
func (c *check) seesWorkloads(part component.PlacementField) bool {
	return !slices.ContainsFunc(part.Workloads, func(ref cluster.Ref) bool {
		return c.Get(ref) == nil && slices.ContainsFunc(cluster.CoreKinds(), func(kind cluster.Kind) bool {
			return kind.GroupKind() == ref.GroupKind() && !c.seesIn(ref.Namespace, kind)
		})
	})
}
