package pool

import (
	"errors"
	"fmt"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

// maxReplicas is the same limit as in a layout. It bounds the work of a plan, which models each node that is yet to be created.
const maxReplicas = 1000

// WhyIneligible says why a node can never join the pool, or returns "".
func (p *Pool) WhyIneligible(n *corev1.Node) string {
	switch {
	case cluster.IsControlPlane(n):
		return "belongs to the control plane, which is never changed"
	case cluster.IsWindows(n):
		return "runs Windows, and the components need Linux"
	case cluster.IsStorage(n) && !p.IsStorage():
		return "is for ODF storage, whose daemons do not tolerate the infra taint"
	}
	return ""
}

// matchesPurpose reports whether a node may join the pool, and already has the infra or storage label that the pool's purpose
// calls for.
func (p *Pool) matchesPurpose(n *corev1.Node) bool {
	if p.IsStorage() {
		return cluster.IsStorage(n) && p.WhyIneligible(n) == ""
	}
	return cluster.HasInfraLabel(n) && p.WhyIneligible(n) == ""
}

func (r *resolver) adoptNodes(p *Pool) error {
	if p.Nodes.Selector != nil {
		return r.adoptSelected(p)
	}
	var errs []error
	for _, name := range p.Nodes.Names {
		if n := r.snapshot.Node(name); n != nil {
			errs = append(errs, r.takeNode(p, n))
		} else {
			errs = append(errs, r.notFound(cluster.Nodes, name))
		}
	}
	return errors.Join(errs...)
}

func (r *resolver) adoptSelected(p *Pool) error {
	selector, err := metav1.LabelSelectorAsSelector(p.Nodes.Selector)
	if err != nil {
		return err
	}
	for _, n := range r.snapshot.Nodes() {
		// The selector may require the worker role, which oc-infra may have removed from a member.
		matchedAsWorker := RecordedPoolName(n) == p.Name && selector.Matches(labels.Merge(n.Labels, labels.Set{cluster.WorkerRole: ""}))
		if p.WhyIneligible(n) == "" && (matchedAsWorker || selector.Matches(labels.Set(n.Labels))) {
			if err := r.takeNode(p, n); err != nil {
				return err
			}
		}
	}
	if len(p.Members) == 0 {
		return fmt.Errorf("the selector %s matches no node, apart from control-plane, storage and Windows nodes", selector)
	}
	return nil
}

func (r *resolver) adoptSets(p *Pool) error {
	for _, name := range p.MachineSets {
		set := r.snapshot.MachineSet(name)
		if set == nil {
			return r.notFound(cluster.MachineSets, name)
		}
		if reason := p.WhyIneligible(cluster.TemplateNode(set)); reason != "" {
			return fmt.Errorf("MachineSet %s %s", name, reason)
		}
		if err := r.takeSet(p, set); err != nil {
			return err
		}
	}
	return nil
}

// discover gives a pool the infra nodes and MachineSets that no other pool has. It returns false if there are none.
func (r *resolver) discover(p *Pool) (bool, error) {
	isFree := func(n *corev1.Node) bool { return p.matchesPurpose(n) && r.poolOfNode[n.Name] == "" }
	sets := r.freeSets(p)
	hasReplicas := func(set *machinev1.MachineSet) bool { return Replicas(set) > 0 }
	if !slices.ContainsFunc(r.snapshot.Nodes(), isFree) && !slices.ContainsFunc(sets, hasReplicas) {
		return false, nil
	}
	if allowed, err := r.mayDiscover(p); !allowed {
		return false, err
	}
	p.Discovered = true
	for _, set := range sets {
		if err := r.takeSet(p, set); err != nil {
			return true, err
		}
	}
	for _, n := range r.snapshot.NodesWhere(isFree) {
		if err := r.takeNode(p, n); err != nil {
			return true, err
		}
	}
	return true, nil
}

// takeSet assigns an existing MachineSet and its nodes to a pool.
func (r *resolver) takeSet(p *Pool, set *machinev1.MachineSet) error {
	if replicas := Replicas(set); replicas > maxReplicas {
		return fmt.Errorf("MachineSet %s has %d replicas, and a pool may have at most %d", set.Name, replicas, maxReplicas)
	}
	r.poolOfSet[set.Name] = p.Name
	p.Sets = append(p.Sets, Set{Name: set.Name, Zone: machineset.Zone(r.snapshot, set), Replicas: Replicas(set), Existing: set})
	for _, m := range r.snapshot.MachinesOf(set.Name) {
		if n := r.snapshot.NodeOf(m); n != nil {
			if err := r.takeNode(p, n); err != nil {
				return fmt.Errorf("MachineSet %s: %w", set.Name, err)
			}
		}
	}
	return nil
}

// takeNode makes a node a member of a pool.
func (r *resolver) takeNode(p *Pool, n *corev1.Node) error {
	if reason := p.WhyIneligible(n); reason != "" {
		return fmt.Errorf("node %s %s", n.Name, reason)
	}
	switch other := r.poolOfNode[n.Name]; other {
	case "":
		r.poolOfNode[n.Name] = p.Name
		p.Members = append(p.Members, n)
	case p.Name: // The node is a member already.
	default:
		return fmt.Errorf("node %s is in pool %s too", n.Name, other)
	}
	return nil
}

func (r *resolver) notFound(kind cluster.Kind, name string) error {
	if reason := r.snapshot.WhyIncomplete(kind, ""); reason != "" {
		return fmt.Errorf("cannot find %s %q: %s", kind.Kind, name, reason)
	}
	return fmt.Errorf("there is no %s %q%s", kind.Kind, name, phrase.DidYouMean(name, phrase.Names(r.snapshot.Objects(kind))))
}
