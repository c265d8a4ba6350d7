package openshift3

import (
	"cmp"
	"slices"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/source/inventory"
)

const (
	routerName = "router"
	routersVar = "openshift_hosted_routers"
)

// component is something that the inventory installs.
type component struct {
	name  string
	parts []part
	// unknown says why it may not be installed at all.
	unknown string
	// shard marks an entry of openshift_hosted_routers, which its owner may pin wherever they like.
	shard bool
	// replicas is set for a router, whose pods take host ports and so need a host each.
	replicas variable
}

// part is pods that share a selector.
type part struct {
	selector
	// variable sets the selector. It is "" for a shard.
	variable string
	syntax   syntax
}

func (comp component) ref() cluster.Ref { return cluster.Ref{Kind: "Component", Name: comp.name} }

func (c *Cluster) readComponents() {
	var standard selector
	if c.release >= roleRelease {
		standard.Set = computeOnly
	}
	c.applications = c.setting(applicationsVar).selector(pairs, standard)

	c.readRouters()
	c.install("registry", c.setting("openshift_hosted_manage_registry"), true,
		part{c.setting(registryVar, "openshift_registry_selector").selector(pairs, c.installerInfra), registryVar, pairs})

	metrics := c.setting("openshift_metrics_install_metrics", c.before(infraSelectorRelease, "openshift_hosted_metrics_deploy"))
	c.install("metrics", metrics, false,
		c.free("openshift_metrics_hawkular_nodeselector", ""), c.free("openshift_metrics_cassandra_nodeselector", ""), c.free("openshift_metrics_heapster_nodeselector", ""))
	if c.release >= lastRelease {
		c.install("metrics-server", c.setting("openshift_metrics_server_install", metrics.name), false, c.onInfra("openshift_metrics_server_node_selector"))
	}

	logging := c.setting("openshift_logging_install_logging", c.before(infraSelectorRelease, "openshift_hosted_logging_deploy"))
	if c.install("logging", logging, false, c.loggingParts("")...) {
		c.install("logging/ops", c.setting("openshift_logging_use_ops"), false, c.loggingParts("_ops")...)
		c.install("logging/eventrouter", c.setting("openshift_logging_install_eventrouter"), false, c.free("openshift_logging_eventrouter_nodeselector", ""))
	}

	monitoring := c.onInfra("openshift_cluster_monitoring_operator_node_selector")
	if c.release >= lastRelease {
		c.install("monitoring", c.setting("openshift_cluster_monitoring_operator_install"), true, monitoring)
	} else if c.release == groupRelease {
		c.install("monitoring", c.setting("openshift_monitoring_deploy"), false, monitoring)
	}
	if c.release >= infraSelectorRelease && c.release < lastRelease {
		c.install("monitoring/prometheus", c.setting("openshift_hosted_prometheus_deploy"), false, c.onInfra("openshift_prometheus_node_selector"))
	}
}

// before returns the name of a variable that the installer stopped reading in a release, or else "".
func (c *Cluster) before(release int, name string) string {
	if c.release < release {
		return name
	}
	return ""
}

// install adds a component unless its switch is off, and reports whether it did.
func (c *Cluster) install(name string, on variable, byDefault bool, parts ...part) bool {
	comp := component{name: name, parts: parts}
	switch on.truth(byDefault) {
	case no:
		return false
	case maybe:
		comp.unknown = on.hidden()
	}
	c.components = append(c.components, comp)
	return true
}

// onInfra is a part that goes to infra nodes by default.
func (c *Cluster) onInfra(name string) part {
	return part{c.setting(name).selector(dictionary, c.installerInfra), name, dictionary}
}

// free is a part that has no selector by default. It may have had another variable in early releases.
func (c *Cluster) free(name, former string) part {
	byDefault := c.setting(c.before(infraSelectorRelease, former)).selector(pairs, selector{})
	return part{c.setting(name).selector(dictionary, byDefault), name, dictionary}
}

func (c *Cluster) loggingParts(ops string) (parts []part) {
	for _, names := range [][2]string{{"es", "elasticsearch"}, {"kibana", "kibana"}, {"curator", "curator"}} {
		parts = append(parts, c.free("openshift_logging_"+names[0]+ops+"_nodeselector", "openshift_hosted_logging_"+names[1]+ops+"_nodeselector"))
	}
	return parts
}

func (c *Cluster) readRouters() {
	on, routers := c.setting("openshift_hosted_manage_router"), c.setting(routersVar)
	entries, isList := routers.Value.([]any)
	add := func(name string, p part, replicas variable) {
		if c.install(name, on, true, p) {
			comp := &c.components[len(c.components)-1]
			comp.shard, comp.replicas = routers.defined, replicas
		}
	}
	switch {
	case !routers.defined:
		add(routerName, part{c.setting(routerVar, "openshift_router_selector").selector(pairs, c.installerInfra), routerVar, pairs},
			c.setting("openshift_hosted_router_replicas"))
	case !isList:
		entries = []any{routers.Value}
	}
	for _, entry := range entries {
		fields, ok := entry.(map[string]any)
		if !ok {
			unread := selector{from: routers, unknown: routers.String() + " is not a list of dictionaries", malformed: true}
			if inventory.IsUnresolved(entry) {
				unread.unknown, unread.malformed = routers.hidden(), false
			}
			add(routerName, part{selector: unread}, variable{})
			return
		}
		field := func(key string) variable {
			value, defined := fields[key]
			return variable{inventory.Var{Value: value, Position: routers.Position}, "the " + key + " in " + routersVar, defined}
		}
		add(routerName+"/"+cmp.Or(field("name").text(), "unnamed"), part{selector: field("selector").selector(pairs, selector{})}, field("replicas"))
	}
}

// landing is where a part's pods can go.
type landing struct {
	hosts []*host
	// outside are those of them that are not infra hosts.
	outside []*host
	// unknown says why there may be more of either.
	unknown string
}

func (c *Cluster) land(p part) landing {
	hosts, possible := c.where(func(h *host) answer { return h.takes(p.selector) })
	l := landing{hosts: hosts, unknown: p.unknown}
	for _, h := range slices.Concat(hosts, possible) {
		if infra := c.isInfra(h); h.takes(p.selector) == maybe || infra == maybe && !p.open() {
			l.unknown = cmp.Or(l.unknown, c.doubt(h, p.selector))
		} else if infra == no {
			l.outside = append(l.outside, h)
		}
	}
	return l
}
