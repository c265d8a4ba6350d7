// Package overview builds what oc infra status shows: the cluster's identity, its nodes, where its components run, and
// how many subscriptions it needs. It does no I/O.
package overview

import (
	"net/url"
	"strings"
	"time"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// Overview summarises one cluster. Nodes and Components are sorted by name.
type Overview struct {
	Cluster Identity `json:"cluster"`
	Nodes   []Node   `json:"nodes"`
	// NodesUnseen and PodsUnseen say why the input may lack some nodes or pods. They are empty if it has them all.
	NodesUnseen  string              `json:"nodesUnseen,omitempty"`
	PodsUnseen   string              `json:"podsUnseen,omitempty"`
	Components   []Component         `json:"components"`
	Subscription subscription.Report `json:"subscription"`
	// Gateways lists the Gateway API gateways, because they do not follow the router's placement.
	Gateways []cluster.Ref `json:"gateways,omitempty"`
	// Health has the findings of the audit's health rules. Only Status sets it, because an audit lists those findings itself.
	Health *audit.Report `json:"health,omitempty"`
}

// Identity says which cluster a report describes, and at what time. A field is empty if the input lacks its value.
type Identity struct {
	ID         string    `json:"id"`
	Name       string    `json:"name"`
	Version    string    `json:"version"`
	Platform   string    `json:"platform"`
	CapturedAt time.Time `json:"capturedAt,omitzero"`
}

// Summarize summarises a Snapshot. The layout may be nil. It supplies the exempt workloads and any custom components.
func Summarize(s *cluster.Snapshot, layout *v1alpha1.InfraLayoutSpec) Overview {
	if layout == nil {
		layout = &v1alpha1.InfraLayoutSpec{}
	}
	o := Overview{
		Cluster:      Identify(s),
		Nodes:        []Node{},
		NodesUnseen:  s.WhyIncomplete(cluster.Nodes, ""),
		PodsUnseen:   s.WhyIncomplete(cluster.Pods, ""),
		Components:   describeComponents(s, component.Instances(s, layout.Components)),
		Subscription: subscription.Count(s, layout.ExemptWorkloads),
	}
	for _, g := range component.Gateways(s) {
		o.Gateways = append(o.Gateways, g.Ref)
	}
	componentsOn := map[string][]string{}
	for _, c := range lists.Filter(o.Components, func(c Component) bool { return c.Pinned != EveryNode }) {
		for _, node := range c.Nodes {
			componentsOn[node] = append(componentsOn[node], c.Name)
		}
	}
	billingByNode := map[string]subscription.Node{}
	for _, billing := range o.Subscription.Nodes {
		billingByNode[billing.Name] = billing
	}
	for _, n := range s.Nodes() {
		o.Nodes = append(o.Nodes, describeNode(s, n, billingByNode[n.Name], componentsOn[n.Name]))
	}
	return o
}

// Status is like Summarize, but also runs the audit's health rules.
func Status(s *cluster.Snapshot, layout v1alpha1.InfraLayoutSpec) Overview {
	o := Summarize(s, &layout)
	o.Health = new(audit.Run(s, audit.Options{Layout: layout}).Health())
	return o
}

// Identify returns the identity of the cluster in a Snapshot.
func Identify(s *cluster.Snapshot) Identity {
	id := Identity{
		Name:     clusterName(s),
		Platform: string(s.Platform()),
		// A saved snapshot stores whole seconds, and its report must equal the report on the live cluster.
		CapturedAt: s.Origin().CapturedAt.UTC().Truncate(time.Second),
	}
	if cv := s.ClusterVersion(); cv != nil {
		id.ID = string(cv.Spec.ClusterID)
		id.Version = cv.Status.Desired.Version
	}
	return id
}

// clusterName prefers the cluster's domain, which an administrator chose, to the name that the installer generated.
func clusterName(s *cluster.Snapshot) string {
	infra := s.Infrastructure()
	if api, err := url.Parse(infra.APIServerURL); err == nil {
		if domain, ok := strings.CutPrefix(api.Hostname(), "api."); ok {
			return domain
		}
	}
	return infra.InfrastructureName
}
