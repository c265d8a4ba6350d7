package openshift3

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/source/inventory"
)

const routerName = "router"

// component is something that the inventory installs, such as the registry or logging.
type component struct {
	name       string
	placements []placement
	// unknown says why it is not known whether the component is installed.
	unknown string
	// shard marks an entry of openshift_hosted_routers. A router shard may be meant to run outside the infra nodes.
	shard bool
	// replicas is set only for a router, whose pods use host ports and so need one host each.
	replicas variable
}

// placement is the node selector of some of a component's pods.
type placement struct {
	selector
	// variable names the inventory variable that a plan sets to change the selector. It is empty for a router shard.
	variable string
	// syntax is the form in which that variable holds the selector.
	syntax selectorSyntax
}

func (comp component) ref() cluster.Ref { return cluster.Ref{Kind: "Component", Name: comp.name} }

func (comp component) hostsNeeded() int {
	replicas, _ := strconv.Atoi(comp.replicas.text())
	return max(replicas, 1)
}

// installDefault says whether the installer installs a component if the variable that enables it is not set.
type installDefault bool

const (
	onByDefault  installDefault = true
	offByDefault installDefault = false
)

// componentReader collects the components that an inventory installs.
type componentReader struct {
	vars    *variables
	release release
	// infra is the installer's default selector for the components that it places on infra nodes.
	infra      selector
	components []component
}

func readComponents(vars *variables, rel release, infra selector) []component {
	r := componentReader{vars: vars, release: rel, infra: infra}
	r.addRouters()
	r.add("registry", vars.global("openshift_hosted_manage_registry"), onByDefault, r.hostedPlacement(registryVar, "openshift_registry_selector"))

	metrics := vars.global("openshift_metrics_install_metrics", r.legacyName("openshift_hosted_metrics_deploy"))
	r.add("metrics", metrics, offByDefault, r.anywhereByDefault("openshift_metrics_hawkular_nodeselector", ""),
		r.anywhereByDefault("openshift_metrics_cassandra_nodeselector", ""), r.anywhereByDefault("openshift_metrics_heapster_nodeselector", ""))
	if rel.minor >= lastRelease {
		r.add("metrics-server", vars.global("openshift_metrics_server_install", metrics.name), offByDefault,
			r.infraByDefault("openshift_metrics_server_node_selector"))
	}

	logging := vars.global("openshift_logging_install_logging", r.legacyName("openshift_hosted_logging_deploy"))
	if r.add("logging", logging, offByDefault, r.loggingPlacements("")...) {
		r.add("logging/ops", vars.global("openshift_logging_use_ops"), offByDefault, r.loggingPlacements("_ops")...)
		r.add("logging/eventrouter", vars.global("openshift_logging_install_eventrouter"), offByDefault,
			r.anywhereByDefault("openshift_logging_eventrouter_nodeselector", ""))
	}

	monitoring := r.infraByDefault("openshift_cluster_monitoring_operator_node_selector")
	if rel.minor >= lastRelease {
		r.add("monitoring", vars.global("openshift_cluster_monitoring_operator_install"), onByDefault, monitoring)
	} else if rel.minor == nodeGroupRelease {
		r.add("monitoring", vars.global("openshift_monitoring_deploy"), offByDefault, monitoring)
	}
	if rel.minor >= infraSelectorRelease && rel.minor < lastRelease {
		r.add("monitoring/prometheus", vars.global("openshift_hosted_prometheus_deploy"), offByDefault,
			r.infraByDefault("openshift_prometheus_node_selector"))
	}
	return r.components
}

// legacyName returns the name of a variable that the installer reads only before 3.7. For later releases it returns "".
func (r *componentReader) legacyName(name string) string {
	if r.release.minor < infraSelectorRelease {
		return name
	}
	return ""
}

// add records a component unless its variable disables it, and reports whether it was recorded.
func (r *componentReader) add(name string, enabled variable, byDefault installDefault, placements ...placement) bool {
	comp := component{name: name, placements: placements}
	switch enabled.boolean(bool(byDefault)) {
	case no:
		return false
	case maybe:
		comp.unknown = enabled.whyUnknown()
	}
	r.components = append(r.components, comp)
	return true
}

// hostedPlacement reads the selector of the router or the registry. It is a string, in either of two variables.
func (r *componentReader) hostedPlacement(name, olderName string) placement {
	parsed := r.vars.global(name, olderName).parseSelector(stringSyntax, r.infra)
	return placement{selector: parsed, variable: name, syntax: stringSyntax}
}

// infraByDefault reads a selector that defaults to the infra nodes.
func (r *componentReader) infraByDefault(name string) placement {
	parsed := r.vars.global(name).parseSelector(dictionarySyntax, r.infra)
	return placement{selector: parsed, variable: name, syntax: dictionarySyntax}
}

// anywhereByDefault reads a selector that is empty by default. Before 3.7, the variable olderName can also set it, unless
// olderName is "".
func (r *componentReader) anywhereByDefault(name, olderName string) placement {
	byDefault := r.vars.global(r.legacyName(olderName)).parseSelector(stringSyntax, selector{})
	parsed := r.vars.global(name).parseSelector(dictionarySyntax, byDefault)
	return placement{selector: parsed, variable: name, syntax: dictionarySyntax}
}

// loggingPlacements reads the selectors of a logging stack. The infix is "_ops" for the stack that holds the operations logs.
func (r *componentReader) loggingPlacements(infix string) []placement {
	suffix := infix + "_nodeselector"
	return []placement{
		r.anywhereByDefault("openshift_logging_es"+suffix, "openshift_hosted_logging_elasticsearch"+suffix),
		r.anywhereByDefault("openshift_logging_kibana"+suffix, "openshift_hosted_logging_kibana"+suffix),
		r.anywhereByDefault("openshift_logging_curator"+suffix, "openshift_hosted_logging_curator"+suffix),
	}
}

func (r *componentReader) addRouters() {
	enabled := r.vars.global("openshift_hosted_manage_router")
	routers := r.vars.global(routersVar)
	addRouter := func(name string, p placement, replicas variable) {
		if r.add(name, enabled, onByDefault, p) {
			comp := &r.components[len(r.components)-1]
			comp.shard = routers.defined
			comp.replicas = replicas
		}
	}
	if !routers.defined {
		addRouter(routerName, r.hostedPlacement(routerVar, "openshift_router_selector"), r.vars.global("openshift_hosted_router_replicas"))
		return
	}
	entries, isList := routers.Value.([]any)
	if !isList {
		entries = []any{routers.Value}
	}
	for _, entry := range entries {
		fields, ok := entry.(map[string]any)
		if !ok {
			unreadable := selector{from: routers, unknown: routers.String() + " is not a list of dictionaries", malformed: true}
			if inventory.IsUnresolved(entry) {
				unreadable = selector{from: routers, unknown: routers.whyUnknown()}
			}
			addRouter(routerName, placement{selector: unreadable}, variable{})
			return
		}
		field := func(key string) variable {
			value, defined := fields[key]
			return variable{
				Var:     inventory.Var{Value: value, Position: routers.Position},
				name:    "the " + key + " in " + routersVar,
				defined: defined,
			}
		}
		name := routerName + "/" + cmp.Or(field("name").text(), "unnamed")
		addRouter(name, placement{selector: field("selector").parseSelector(stringSyntax, selector{})}, field("replicas"))
	}
}

// eligibility says on which hosts the pods of a placement can run.
type eligibility struct {
	hosts hostList
	// nonInfra are the eligible hosts that are not infra nodes.
	nonInfra hostList
	// unknown says why either list may be incomplete.
	unknown string
}

func (c *Cluster) eligibleHosts(p placement) eligibility {
	hosts, uncertain := c.hosts.where(func(h *host) tristate { return h.canRun(p.selector) })
	e := eligibility{hosts: hosts, unknown: p.unknown}
	for _, h := range slices.Concat(hosts, uncertain) {
		infra := c.isInfra(h)
		if h.canRun(p.selector) == maybe || infra == maybe && !p.isEmpty() {
			e.unknown = cmp.Or(e.unknown, c.whyUnknown(h, p.selector))
		} else if infra == no {
			e.nonInfra = append(e.nonInfra, h)
		}
	}
	return e
}
