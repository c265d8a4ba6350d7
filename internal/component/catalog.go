// Package component is the catalog of what oc-infra moves to infra nodes, and works out the edits that move it.
//
// Each file catalog_NAME.go registers one Component, such as the router. On a cluster, a component has an Instance for
// each object that configures it, such as an IngressController. An instance has one or more PlacementFields, each with a
// node selector, tolerations and the workloads to which the operator copies them. A Move holds the old and new values of
// these fields, and a Rollout predicts the effect on one workload. See docs/adding-a-component.md.
//
// In this package, "the operator" is the component's own operator, such as the ingress operator. A placement is a node
// selector with tolerations. An agent is an instance whose pods run on every node, and so need only tolerations.
package component

import (
	"cmp"
	"path"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// Component is an entry of the catalog.
type Component struct {
	// Name is the component's key in a layout, and Title is the product's name in messages.
	Name, Title string
	// Order is the position in which the component moves. It also sets the Argo CD sync wave of rendered files, which
	// users commit to Git, so it must never change. A new component takes the next unused number.
	Order int
	// Default components move unless the layout says otherwise. The others move only when the layout names them.
	Default bool
	// Operator is the ClusterOperator that reports the component's health, if there is one.
	Operator string
	// Exemption is set if Red Hat's subscription terms allow the component on an infra node.
	Exemption Exemption
	// Kinds lists what the entry reads besides cluster.CoreKinds. register adds the kinds of its resources.
	Kinds []cluster.Kind

	// namespaces are where the product is normally installed. If one exists but none of the product's resources could be
	// read, the component is reported as not checked.
	namespaces []string
	// packages are the OLM packages of the product's operators. Their Subscriptions become the instance NAME/operator.
	packages []string
	// resources are the kinds of object that hold the placement.
	resources []configResource
	// find, if set, finds the instances of a component that has no resources.
	find func(*cluster.Snapshot) []Instance
	// instanceNames lists what may follow "NAME/" in a layout. A name that ends in a slash may be followed by an object's
	// name. register fills in the list from resources, so only an entry with find sets it.
	instanceNames []string
}

// Exemption says how to recognize the workloads of software that may run on an infra node without a subscription.
type Exemption struct {
	Class ExemptionClass
	// Owners are the resources that own the workloads, as "GROUP" or "GROUP/KIND". Give the kind if other resources of the
	// group deploy users' applications, as Argo CD's Applications do.
	Owners []string
	// Labels are on the pods or workloads, as "KEY" or "KEY=VALUE". Anyone can copy a label, so a label counts only on a
	// workload that runs a Red Hat image.
	Labels []string
	// Repositories are the prefixes of Red Hat's image names for the software.
	Repositories []string
	// Namespaces are reserved for the software. Every workload in them is exempt, unless it was installed with Helm or runs
	// an image from a public registry, which suggests that a user added it.
	Namespaces []string
	// ThirdPartyNamespaces are like Namespaces, but for software that is normally installed with Helm or from a public
	// registry. Workloads that were installed in that way are exempt too.
	ThirdPartyNamespaces []string
}

// ExemptionClass is the clause of the subscription terms that exempts a workload.
type ExemptionClass string

const (
	// ExemptProduct is a product that the terms list by name.
	ExemptProduct ExemptionClass = "product"
	// ExemptAgent is a driver, a node agent or an operator's controller.
	ExemptAgent ExemptionClass = "agent"
)

// catalog is sorted by Order, and does not change after the package is initialized.
var catalog []Component

// register adds an entry to the catalog, and fills in what follows from its packages and resources.
func register(c Component) Component { //nolint:unparam // The result lets a file call register in a variable declaration.
	if len(c.packages) > 0 {
		c.resources = append(c.resources, operatorSubscriptions(c.packages))
	}
	for i := range c.resources {
		r := &c.resources[i]
		r.version.product = cmp.Or(r.version.product, c.Title)
		if r.version.operators == nil {
			r.version.operators = c.packages
		}
		r.kind.SavedFields = r.savedFields()
		c.Kinds = append(c.Kinds, r.kind)
		c.instanceNames = append(c.instanceNames, r.name+"/")
	}
	catalog = append(catalog, c)
	slices.SortFunc(catalog, func(a, b Component) int { return cmp.Compare(a.Order, b.Order) })
	return c
}

// Catalog returns every component, in the order in which they move.
func Catalog() []Component { return slices.Clone(catalog) }

// Lookup returns the catalog entry that has a name.
func Lookup(name string) (Component, bool) {
	return lists.Find(catalog, func(c Component) bool { return c.Name == name })
}

// Kinds returns the kinds to read for the catalog and for the custom components among a layout's entries.
func Kinds(entries map[string]v1alpha1.Component) []cluster.Kind {
	kinds := lists.FlatMap(catalog, func(c Component) []cluster.Kind { return c.Kinds })
	for _, name := range customNames(entries) {
		kinds = append(kinds, customKind(*entries[name].Object))
	}
	return kinds
}

// Instances returns every installed instance in the order in which they move. The custom components among a layout's
// entries come just before the router.
func Instances(s *cluster.Snapshot, entries map[string]v1alpha1.Component) []Instance {
	var all []Instance
	for _, c := range catalog {
		if c.Order == routerOrder {
			for _, name := range customNames(entries) {
				all = append(all, findCustom(s, name, entries[name]))
			}
		}
		all = append(all, c.Find(s)...)
	}
	return all
}

// Find returns the component's instances. If the product seems to be installed but its resources could not be read, the
// result starts with an instance that has WhyIncomplete set.
func (c Component) Find(s *cluster.Snapshot) []Instance {
	if c.find != nil {
		return c.find(s)
	}
	var found []Instance
	productFound := false
	for _, r := range c.resources {
		for _, in := range r.instances(s) {
			in.Name = path.Join(c.Name, r.name, in.Name)
			found = append(found, in)
		}
		if r.isProductKind() && (len(found) > 0 || len(s.Objects(r.kind)) > 0) {
			productFound = true
		}
	}
	if productFound {
		return found
	}
	namespaces := lists.Filter(c.namespaces, func(name string) bool { return namespaceExists(s, name) })
	if len(namespaces) == 0 && len(found) > 0 {
		// The operator is installed, and its resources may be in any namespace.
		namespaces = []string{metav1.NamespaceAll}
	}
	if reason := c.whyResourcesIncomplete(s, namespaces); reason != "" {
		onlyAgents := !slices.ContainsFunc(c.resources, func(r configResource) bool { return !r.agent })
		return slices.Insert(found, 0, Instance{Name: c.Name, Agent: onlyAgents, WhyIncomplete: reason})
	}
	return found
}

// whyResourcesIncomplete says why one of the product's own kinds could not be read in one of the namespaces, or returns "".
func (c Component) whyResourcesIncomplete(s *cluster.Snapshot, namespaces []string) string {
	for _, namespace := range namespaces {
		for _, r := range c.resources {
			if reason := r.whyIncomplete(s, namespace); reason != "" && r.isProductKind() {
				return reason
			}
		}
	}
	return ""
}

// namespaceExists reports whether the Snapshot has the Namespace or a workload in it. An input may have no Namespace objects.
func namespaceExists(s *cluster.Snapshot, name string) bool {
	for range workloadsIn(s, name) {
		return true
	}
	return s.Namespace(name) != nil
}
