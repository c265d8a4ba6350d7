package component

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// Placement is the content of a PlacementField's two fields.
type Placement struct {
	Selector    labels.Set
	Tolerations []corev1.Toleration
	// UnsupportedSelector says that the selector has terms which its operator refuses.
	UnsupportedSelector bool

	pinned bool
}

// Target is a pool, as a component sees it.
type Target struct {
	Selector labels.Set
	// Taints are those to tolerate.
	Taints []corev1.Taint
	// Nodes are the pool's nodes, with the labels and taints that they will end up with.
	Nodes []*corev1.Node

	// Cluster, if set, lets a part keep a placement that already confines it to Nodes. Others are the remaining nodes.
	Cluster *cluster.Snapshot
	Others  []*corev1.Node
	// DiscoveredPool says that the layout names no nodes for the pool, and Named that it has an entry for the instance.
	DiscoveredPool, Named bool
}

// Placements reads the placement of each part.
func (in Instance) Placements() ([]Placement, error) {
	content, err := cluster.ToMap(in.Object)
	if err != nil {
		return nil, err
	}
	doc := edit.Open(content)
	placements := make([]Placement, len(in.PlacementFields))
	for i, part := range in.PlacementFields {
		if placements[i], err = part.read(doc); err != nil {
			return nil, err
		}
	}
	return placements, nil
}

func (p PlacementField) read(doc *edit.Document) (Placement, error) {
	if p.text != nil {
		return p.readText(doc)
	}
	placement := Placement{pinned: p.pinned}
	if err := decode(doc, p.Tolerations, &placement.Tolerations); err != nil || p.Selector.IsZero() {
		return placement, err
	}
	if !p.LabelSelector {
		return placement, decode(doc, p.Selector, &placement.Selector)
	}
	var selector metav1.LabelSelector
	if err := decode(doc, p.Selector, &selector); err != nil {
		return placement, err
	}
	// The ingress operator makes the same conversion, and fails every reconcile if it cannot.
	set, err := metav1.LabelSelectorAsMap(&selector)
	placement.Selector, placement.UnsupportedSelector = set, err != nil
	return placement, nil
}

func (p PlacementField) readText(doc *edit.Document) (Placement, error) {
	var placement Placement
	var list, pairs string
	if err := decode(doc, p.Tolerations, &list); err != nil {
		return placement, err
	}
	if err := yamldoc.CheckAliasesInText([]byte(list)); err != nil {
		return placement, fmt.Errorf("%s: %w", p.Tolerations, err)
	}
	if err := yaml.Unmarshal([]byte(list), &placement.Tolerations); err != nil {
		return placement, fmt.Errorf("%s: not a list of tolerations: %w", p.Tolerations, err)
	}
	if p.Selector.IsZero() {
		return placement, nil
	}
	err := decode(doc, p.Selector, &pairs)
	if err != nil {
		return placement, err
	}
	if placement.Selector, err = labels.ConvertSelectorToLabelsMap(pairs); err != nil {
		return placement, fmt.Errorf("%s: %w", p.Selector, err)
	}
	return placement, nil
}

// values returns a placement in the form that the part's two fields hold it.
func (p PlacementField) values(to Placement) (selector, tolerations any) {
	switch {
	case p.text != nil:
		list, _ := p.text(to.Tolerations) // Tolerations always marshal.
		return to.Selector.String(), string(list)
	case p.LabelSelector:
		return metav1.LabelSelector{MatchLabels: to.Selector}, to.Tolerations
	}
	return to.Selector, to.Tolerations
}

func decode(doc *edit.Document, field edit.Field, into any) error {
	value, err := doc.Get(field)
	if err == nil {
		err = edit.Convert(value, into)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", field, err)
	}
	return nil
}

// selectorFor returns the selector that puts a part on the target, keeping what its owner chose where that still works.
func selectorFor(current labels.Set, t Target) labels.Set {
	matches := func(n *corev1.Node) bool { return current.AsSelectorPreValidated().Matches(labels.Set(n.Labels)) }
	if t.Selector.AsSelectorPreValidated().Matches(current) && (len(t.Nodes) == 0 || slices.ContainsFunc(t.Nodes, matches)) {
		return current
	}
	wanted := maps.Clone(t.Selector)
	for key, value := range current {
		meeting := len(filter.Where(t.Nodes, func(n *corev1.Node) bool { return cluster.HasLabel(n, key) && n.Labels[key] == value }))
		switch {
		case wanted.Has(key), strings.HasPrefix(key, cluster.RolePrefix), key == v1alpha1.PoolLabel:
		case meeting == len(t.Nodes), isPlatformLabel(key), meeting > 0 && isFeatureLabel(key):
			wanted[key] = value
		}
	}
	return wanted
}

// isPlatformLabel reports whether a label says which images a node can run. Such a term is kept even if no node of the
// pool meets it, so that the forecast blocks the move.
func isPlatformLabel(key string) bool {
	key = strings.TrimPrefix(key, "beta.")
	return key == corev1.LabelArchStable || key == corev1.LabelOSStable
}

// isFeatureLabel reports whether a label describes a node's operating system or, through Node Feature Discovery, its hardware.
func isFeatureLabel(key string) bool {
	return key == "node.openshift.io/os_id" || strings.HasPrefix(key, "feature.node.kubernetes.io/")
}

// tolerationsFor adds {key, Exists} for each taint that the current list does not cover for good.
func tolerationsFor(current, defaults []corev1.Toleration, taints []corev1.Taint) []corev1.Toleration {
	wanted := slices.Clone(current)
	if len(wanted) == 0 {
		wanted = slices.Clone(defaults)
	}
	needed := false
	for _, taint := range taints {
		// An old revision of the documentation gave Exists a value. The API refuses pods that have that.
		wanted = slices.DeleteFunc(wanted, func(t corev1.Toleration) bool {
			return t.Key == taint.Key && t.Operator == corev1.TolerationOpExists && t.Value != ""
		})
		if !covers(wanted, taint) {
			wanted, needed = append(wanted, corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists}), true
		}
	}
	if !needed && len(current) == 0 {
		return nil
	}
	return wanted
}

// covers ignores tolerations that run out: the pod would be thrown off its node each time.
func covers(tolerations []corev1.Toleration, taint corev1.Taint) bool {
	return slices.ContainsFunc(tolerations, func(t corev1.Toleration) bool {
		return t.TolerationSeconds == nil && cluster.Tolerates([]corev1.Toleration{t}, taint)
	})
}

// PinnedToInfra reports whether the selector admits infra nodes only.
func (p Placement) PinnedToInfra() bool {
	return p.pinned || p.Selector.Has(cluster.InfraRole) || p.Selector[cluster.LegacyRole] == "infra" || p.Selector.Has(v1alpha1.PoolLabel)
}

// PinnedElsewhere reports whether the selector asks for particular nodes, and these are not among the given infra nodes.
func (p Placement) PinnedElsewhere(infra []*corev1.Node) bool {
	particular := labels.Set{}
	for key, value := range p.Selector {
		switch key {
		case corev1.LabelOSStable, cluster.WorkerRole, cluster.InfraRole, cluster.LegacyRole, v1alpha1.PoolLabel:
		default:
			particular[key] = value
		}
	}
	matches := func(n *corev1.Node) bool { return particular.AsSelectorPreValidated().Matches(labels.Set(n.Labels)) }
	if p.PinnedToInfra() && slices.ContainsFunc(infra, matches) {
		return false
	}
	return len(particular) > 0 || p.UnsupportedSelector
}
