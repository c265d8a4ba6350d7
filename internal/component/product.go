package component

import (
	"cmp"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
)

// product describes, as data, a component that a cluster may or may not have installed.
type product struct {
	name, title string
	byDefault   bool
	// namespaces are its own. If one exists the product is taken to be there, even if none of its objects was seen.
	namespaces []string
	settings   []setting
	// packages are the OLM packages of its operators.
	packages []string
	// reads lists further kinds that the settings look at.
	reads []cluster.Kind
}

// setting is a kind of object that places pods. Each object of the kind is an instance.
type setting struct {
	// qualifier follows the product's name in the names of the instances.
	qualifier string
	kind      cluster.Kind
	// usual is the object that most clusters have, as NAMESPACE/NAME or NAME. Its instance's name is not lengthened by
	// its own, and those of its neighbors leave out the namespace.
	usual string
	// versions says which releases of the product read the kind, if not all do.
	versions string
	agent    bool
	blocks   []block
	// version says where to find the version that the blocks' needs refer to.
	version versionSource

	// moreBlocks, if set, returns the blocks that only some objects have.
	moreBlocks func(object) []block
	// refuse, if set, returns why nothing may be written to an object, or nil.
	refuse func(object) *Skip
	// when, if set, picks the objects to edit.
	when func(object) bool
	// home, if set, returns the namespace of the workloads. The default is the object's.
	home func(object) string
	// name, if set, replaces the end of an instance's name that usual would give.
	name func(object) string
	// adjust, if set, has the last word on each instance that has parts.
	adjust func(object, *Instance)
	// find, if set, replaces the search for objects. It is for settings that are kept in an object of a common kind.
	find func(*cluster.Snapshot, setting) []Instance
}

// block is a place in a setting's object that has tolerations and, unless it is an agent's, a nodeSelector.
type block struct {
	at        string
	workloads finder
	// selectorKey and tolerationsKey are set if the fields are not called nodeSelector and tolerations.
	selectorKey, tolerationsKey string
	// needs is set if older releases lack the block, or ignore it.
	needs minVersion
	// localData, if set, returns the part's LocalData.
	localData func(object) string
	// defaults are lost when the list is set. With appends, the operator keeps its own.
	defaults []corev1.Toleration
	appends  bool
	// ifRunning marks a block that older releases lack, and would refuse: it is written only if its workloads exist.
	ifRunning bool
	// when, if set, says whether the object uses the block.
	when func(object) bool
}

// declare makes a catalog entry of a product.
func declare(p product) Component {
	if len(p.packages) > 0 {
		p.settings = append(p.settings, operators(p.packages))
	}
	c := Component{Name: p.name, Title: p.title, Default: p.byDefault, Kinds: p.reads, Find: p.find, settings: p.settings}
	for _, set := range p.settings {
		c.Kinds = append(c.Kinds, set.kind)
		c.qualifiers = append(c.qualifiers, set.qualifier+"/")
	}
	return c
}

func (p product) find(s *cluster.Snapshot) []Instance {
	var found []Instance
	configured := false
	for _, set := range p.settings {
		for _, in := range set.instances(s) {
			in.Name = path.Join(p.name, set.qualifier, in.Name)
			found = append(found, in)
		}
		if set.isOperand() && (len(found) > 0 || len(s.Objects(set.kind)) > 0) {
			configured = true
		}
	}
	if configured {
		return found
	}
	// Nothing says how the product is set up. That is worth a word only if there is some sign of it.
	moves := slices.ContainsFunc(p.settings, func(set setting) bool { return !set.agent })
	for _, namespace := range p.signs(s, found) {
		for _, set := range p.settings {
			if reason := set.unseen(s, namespace); reason != "" && set.isOperand() {
				return append([]Instance{{Name: p.name, Agent: !moves, Unseen: reason}}, found...)
			}
		}
	}
	return found
}

// signs returns the namespaces in which the product may have objects. "" stands for any.
func (p product) signs(s *cluster.Snapshot, operators []Instance) []string {
	namespaces := slices.DeleteFunc(slices.Clone(p.namespaces), func(name string) bool {
		for range workloadsIn(s, name) {
			return false
		}
		return s.Namespace(name) == nil
	})
	if len(namespaces) == 0 && len(operators) > 0 {
		return []string{""}
	}
	return namespaces
}

// isOperand reports whether the kind is the product's own, so that an object of it shows the product to be set up.
func (set setting) isOperand() bool {
	return set.kind.Group != "" && set.kind.GroupKind() != subscriptions.GroupKind()
}

func (set setting) unseen(s *cluster.Snapshot, namespace string) string {
	if !set.kind.Namespaced {
		namespace = ""
	}
	return s.Unseen(set.kind, namespace)
}

// instances leaves the product's name and the qualifier out of the names.
func (set setting) instances(s *cluster.Snapshot) []Instance {
	if set.find != nil {
		return set.find(s, set)
	}
	var found []Instance
	for _, o := range objectsOf(s, set.kind) {
		if set.when != nil && !set.when(o) {
			continue
		}
		if in := set.describe(o); len(in.PlacementFields)+len(in.Skipped) > 0 {
			found = append(found, in)
		}
	}
	return append(found, set.missed(s)...)
}

func (set setting) describe(o object) Instance {
	in := Instance{
		Name: set.nameOf(o), Kind: set.kind, Object: o.Unstructured, Agent: set.agent,
		Unmanaged: strings.EqualFold(o.text("spec.managementState"), "Unmanaged"),
	}
	if set.name != nil {
		in.Name = set.name(o)
	}
	if set.home != nil {
		o.home = set.home(o)
	}
	blocks := set.blocks
	if set.moreBlocks != nil {
		blocks = slices.Concat(blocks, set.moreBlocks(o))
	}
	for _, b := range blocks {
		part := b.part(o, set.agent)
		if b.when != nil && !b.when(o) || b.ifRunning && len(part.Workloads) == 0 {
			continue
		}
		if unplaced := set.check(o, b, part); unplaced != nil {
			in.addUnplaced(*unplaced, part.Workloads)
		} else {
			in.PlacementFields = append(in.PlacementFields, part)
		}
	}
	if set.adjust != nil && len(in.PlacementFields) > 0 {
		set.adjust(o, &in)
	}
	return in.checked()
}

func (b block) tolerations() edit.Field {
	return fieldAt(b.at).Child(cmp.Or(b.tolerationsKey, "tolerations"))
}

func (b block) part(o object, agent bool) PlacementField {
	part := PlacementField{
		Tolerations: b.tolerations(), Workloads: b.workloads(o),
		DefaultTolerations: b.defaults, AppendsTolerations: b.appends, merges: true,
	}
	if !agent {
		part.Selector = fieldAt(b.at).Child(cmp.Or(b.selectorKey, "nodeSelector"))
	}
	if b.localData != nil {
		part.LocalData = b.localData(o)
	}
	return part
}

// check returns why a block must not be written, or nil.
func (set setting) check(o object, b block, part PlacementField) *Skip {
	if set.refuse != nil {
		if unplaced := set.refuse(o); unplaced != nil {
			return unplaced
		}
	}
	return set.version.checkVersion(o, b.needs, part)
}

func (set setting) nameOf(o metav1.Object) string {
	namespace, name := path.Split(set.usual)
	switch {
	case o.GetNamespace() != strings.TrimSuffix(namespace, "/"):
		return path.Join(o.GetNamespace(), o.GetName())
	case o.GetName() != name:
		return o.GetName()
	}
	return ""
}

// missed stands in for the objects that were not seen, though workloads name them as their owners.
func (set setting) missed(s *cluster.Snapshot) []Instance {
	if s.Unseen(set.kind, "") == "" {
		return nil
	}
	var found []Instance
	for w := range workloadsIn(s, "") {
		for _, owner := range w.Object.GetOwnerReferences() {
			ref := cluster.Ref{APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name}
			if ref.Kind != set.kind.Kind || ref.GroupKind() != set.kind.GroupKind() {
				continue
			}
			if set.kind.Namespaced {
				ref.Namespace = w.Object.GetNamespace()
			}
			in := Instance{Name: set.nameOf(blank(set.kind, ref.Namespace, ref.Name)), Agent: set.agent, Unseen: set.unseen(s, ref.Namespace)}
			if s.Get(ref) == nil && in.Unseen != "" && !slices.ContainsFunc(found, func(other Instance) bool { return other.Name == in.Name }) {
				found = append(found, in)
			}
		}
	}
	return found
}
