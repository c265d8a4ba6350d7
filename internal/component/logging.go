package component

import (
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/infranodes/oc-infra/internal/cluster"
)

const (
	loggingNamespace = "openshift-logging"
	loggingInstance  = loggingNamespace + "/instance"
)

var clusterLoggings = cluster.Custom("logging.openshift.io", "v1", "ClusterLogging", "clusterloggings").In("")

var loggingVersion = versionSource{product: "OpenShift Logging", operators: []string{"cluster-logging"}}

var logging = declare(product{
	name: "logging", title: "OpenShift Logging", byDefault: true,
	namespaces: []string{loggingNamespace},
	settings: []setting{
		{
			qualifier: "collector", kind: clusterLoggings, usual: loggingInstance, versions: "Logging 5", version: loggingVersion, agent: true,
			blocks: []block{
				{at: "spec.collection", workloads: collectors, appends: true, needs: unlessBefore("5.5"), when: func(o object) bool {
					current, _ := collectorBlocks(o)
					return current
				}},
				{at: "spec.collection.logs.fluentd", workloads: collectors, appends: true, when: func(o object) bool {
					_, legacy := collectorBlocks(o)
					return legacy
				}},
			},
		},
		{
			qualifier: "forwarder", usual: loggingInstance, versions: "Logging 6", agent: true,
			kind:   cluster.Custom("observability.openshift.io", "v1", "ClusterLogForwarder", "clusterlogforwarders").In(""),
			blocks: []block{{at: "spec.collector", workloads: named("NAME"), appends: true}},
		},
		{
			qualifier: "exporter", usual: loggingInstance, versions: "Logging 5 and 6", agent: true,
			kind:   cluster.Custom("logging.openshift.io", "v1alpha1", "LogFileMetricExporter", "logfilemetricexporters").In(""),
			blocks: []block{{at: "spec", workloads: named("logfilesmetricexporter"), appends: true}},
		},
		{
			qualifier: "store", kind: clusterLoggings, usual: loggingInstance, versions: "Logging 5", version: loggingVersion,
			blocks: []block{
				{
					at: "spec.logStore.elasticsearch", when: is("spec.logStore.type", "elasticsearch"), appends: true,
					workloads: labelled("component", "elasticsearch").and(labelled("component", "indexManagement")),
					localData: describeIf(func(o object) bool { return !o.has("spec.logStore.elasticsearch.storage.size") },
						"Elasticsearch has no storage size, and keeps its logs in an emptyDir"),
				},
				{at: "spec.curation.curator", workloads: named("curator"), ifRunning: true, when: is("spec.curation.type", "curator")},
				{at: "spec.visualization.kibana", workloads: named("kibana"), when: is("spec.visualization.type", "kibana")},
				{at: "spec.visualization", workloads: named("logging-view-plugin"), when: is("spec.visualization.type", "ocp-console"), needs: unlessBefore("5.7")},
			},
			adjust: func(o object, in *Instance) {
				followKibanaFallback(o, in)
				// It is an emptyDir unless spec.logStore.elasticsearch.storage has a size.
				in.Disruption.DataVolumes = []string{"elasticsearch-storage"}
			},
		},
		{
			qualifier: "loki", usual: loggingNamespace + "/logging-loki",
			kind: cluster.Custom("loki.grafana.com", "v1", "LokiStack", "lokistacks").In(""),
			blocks: []block{
				{at: "spec.template.compactor", workloads: named("NAME-compactor")},
				{at: "spec.template.distributor", workloads: named("NAME-distributor")},
				{at: "spec.template.gateway", workloads: named("NAME-gateway")},
				{at: "spec.template.indexGateway", workloads: named("NAME-index-gateway")},
				{at: "spec.template.ingester", workloads: named("NAME-ingester")},
				{at: "spec.template.querier", workloads: named("NAME-querier")},
				{at: "spec.template.queryFrontend", workloads: named("NAME-query-frontend")},
				{at: "spec.template.ruler", workloads: named("NAME-ruler")},
			},
			// A stack in another namespace may well be another team's.
			adjust: func(o object, in *Instance) { in.KeepIfPinned = o.GetNamespace() != loggingNamespace },
		},
		{
			qualifier: "ui", usual: "logging", version: observabilityVersion,
			kind:   cluster.Custom("observability.openshift.io", "v1alpha1", "UIPlugin", "uiplugins"),
			blocks: []block{{at: "spec.deployment", workloads: named("NAME").owned(), needs: since("0.3.0")}},
		},
	},
})

// collectors finds the DaemonSet, which has had several names.
func collectors(o object) []cluster.Ref {
	if cluster.RefOf(o).Path() == loggingInstance {
		return named("collector", "fluentd")(o)
	}
	return named("NAME")(o)
}

// collectorBlocks reports whether the collector's tolerations belong under spec.collection, under the older
// spec.collection.logs, or both. Up to 5.4 there is only the older block. 5.5 and 5.6 ignore it once spec.collection.type
// is set. From 5.7 its list wins whenever it has one, even for Vector.
func collectorBlocks(o object) (current, legacy bool) {
	hasLegacyList := o.has("spec.collection.logs.fluentd.tolerations")
	if !is("spec.collection.type", "fluentd", "vector")(o) {
		legacy = hasLegacyList || o.has("spec.collection.logs") && !o.has("spec.collection.tolerations")
		return o.has("spec.collection") && !legacy, legacy
	}
	if !hasLegacyList {
		return true, false
	}
	v := loggingVersion.of(o)
	if v == nil {
		return true, true
	}
	legacy = v.AtLeast(version.MajorMinor(5, 7))
	return !legacy, legacy
}

// followKibanaFallback edits Kibana's fields one level up where the owner has set them there: the inner ones would hide
// them.
func followKibanaFallback(o object, in *Instance) {
	outer := func(key string) bool {
		return !o.has("spec.visualization.kibana."+key) && o.has("spec.visualization."+key)
	}
	for i, part := range in.PlacementFields {
		if !part.Selector.Equal(fieldAt("spec.visualization.kibana.nodeSelector")) {
			continue
		}
		if outer("nodeSelector") {
			in.PlacementFields[i].Selector = fieldAt("spec.visualization.nodeSelector")
		}
		if outer("tolerations") {
			in.PlacementFields[i].Tolerations = fieldAt("spec.visualization.tolerations")
		}
	}
}
