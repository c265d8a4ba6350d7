// Package overview describes a cluster at a glance: which one it is, its nodes, where its components run, and what
// it costs. It does no I/O.
package overview

import (
	"net/url"
	"strings"
	"time"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// Overview is a cluster at a glance.
type Overview struct {
	Cluster Identity `json:"cluster"`
	// Nodes are sorted by name.
	Nodes []Node `json:"nodes"`
	// NodesUnseen says why nodes may be missing, and PodsUnseen why pods may.
	NodesUnseen string `json:"nodesUnseen,omitempty"`
	PodsUnseen  string `json:"podsUnseen,omitempty"`
	// Components are sorted by name.
	Components   []Component         `json:"components"`
	Subscription subscription.Report `json:"subscription"`
	// Gateways are those of the Gateway API, which do not follow the router's placement.
	Gateways []cluster.Ref `json:"gateways,omitempty"`
	// Health is what the audit's health rules find. Only Status sets it: an audit has findings of its own.
	Health *audit.Report `json:"health,omitempty"`
}

// Identity says which cluster a report is about, and of which moment. What the source does not say is empty.
type Identity struct {
	ID         string    `json:"id"`
	Name       string    `json:"name"`
	Version    string    `json:"version"`
	Platform   string    `json:"platform"`
	CapturedAt time.Time `json:"capturedAt,omitzero"`
}

// Of describes a Snapshot. The layout, which may be nil, supplies exemptions and the components that it defines.
func Of(s *cluster.Snapshot, layout *v1alpha1.InfraLayoutSpec) Overview {
	if layout == nil {
		layout = &v1alpha1.InfraLayoutSpec{}
	}
	o := Overview{
		Cluster:      Identify(s),
		Nodes:        []Node{},
		NodesUnseen:  s.Unseen(cluster.Nodes, ""),
		PodsUnseen:   s.Unseen(cluster.Pods, ""),
		Components:   components(s, component.Instances(s, layout.Components)),
		Subscription: subscription.Count(s, layout.ExemptWorkloads),
	}
	for _, g := range component.Gateways(s) {
		o.Gateways = append(o.Gateways, g.Ref)
	}
	hosted := byNode(o.Components)
	counts := map[string]subscription.Node{}
	for _, count := range o.Subscription.Nodes {
		counts[count.Name] = count
	}
	for _, n := range s.Nodes() {
		o.Nodes = append(o.Nodes, describeNode(s, n, counts[n.Name], hosted[n.Name]))
	}
	return o
}

// Status is Of, with the cluster's health.
func Status(s *cluster.Snapshot, layout v1alpha1.InfraLayoutSpec) Overview {
	o := Of(s, &layout)
	o.Health = new(audit.Run(s, audit.Options{Layout: layout}).Health())
	return o
}

// Identify says which cluster a Snapshot shows.
func Identify(s *cluster.Snapshot) Identity {
	id := Identity{
		Name:     clusterName(s),
		Platform: string(s.Platform()),
		// A saved snapshot keeps whole seconds, and must read the same as the cluster did.
		CapturedAt: s.Origin().CapturedAt.UTC().Truncate(time.Second),
	}
	if cv := s.ClusterVersion(); cv != nil {
		id.ID, id.Version = string(cv.Spec.ClusterID), cv.Status.Desired.Version
	}
	return id
}

// clusterName prefers the cluster's domain, which its owner chose, to the installer's generated name.
func clusterName(s *cluster.Snapshot) string {
	infra := s.Infrastructure()
	if api, err := url.Parse(infra.APIServerURL); err == nil {
		if domain, ok := strings.CutPrefix(api.Hostname(), "api."); ok {
			return domain
		}
	}
	return infra.InfrastructureName
}
