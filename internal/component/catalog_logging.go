package component

import (
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/infranodes/oc-infra/internal/cluster"
)

const (
	loggingNamespace = "openshift-logging"
	loggingInstance  = loggingNamespace + "/instance"
)

var (
	clusterLoggings = namespaced("logging.openshift.io/v1", "ClusterLogging", "clusterloggings")
	loggingVersion  = versionSource{operators: []string{"cluster-logging"}}
)

// If a ClusterLogging has both `spec.collection` and the older `spec.collection.logs`, oc-infra edits the one that the
// installed version reads, or both if the version is unknown. An Elasticsearch without a storage size loses its logs when
// it moves, so the plan reports the risk `pod-data-loss`. A LokiStack outside `openshift-logging` may belong to another
// team. If its node selector already asks for other nodes, it moves only when the layout names that instance.
var _ = register(Component{
	Name: "logging", Title: "OpenShift Logging", Order: 5, Default: true,
	Exemption: Exemption{
		Class:        ExemptProduct,
		Owners:       []string{"logging.openshift.io", "observability.openshift.io/ClusterLogForwarder", "loki.grafana.com/LokiStack"},
		Labels:       []string{"app.kubernetes.io/managed-by=cluster-logging-operator", "app.kubernetes.io/name=lokistack"},
		Repositories: []string{"quay.io/openshift-logging/"},
		Namespaces:   []string{loggingNamespace, "openshift-operators-redhat"},
	},
	namespaces: []string{loggingNamespace},
	resources: []configResource{
		{
			name: "collector", kind: clusterLoggings, defaultObject: loggingInstance, agent: true,
			releases: "Logging 5", version: loggingVersion, extraSnapshotPaths: []string{"spec.collection.type"},
			fields: []fieldSpec{
				{
					path: "spec.collection", workloads: collectors, operatorAppendsTolerations: true,
					when: readsCollection, minVersion: sinceOrUnknown("5.5"),
				},
				{
					path: "spec.collection.logs.fluentd", workloads: collectors, operatorAppendsTolerations: true,
					when: readsLegacyCollection,
				},
			},
		},
		{
			// Here and below, named replaces the word NAME with the name of the object that is edited.
			name: "forwarder", defaultObject: loggingInstance, releases: "Logging 6", agent: true,
			kind:   namespaced("observability.openshift.io/v1", "ClusterLogForwarder", "clusterlogforwarders"),
			fields: []fieldSpec{{path: "spec.collector", workloads: named("NAME"), operatorAppendsTolerations: true}},
		},
		{
			name: "exporter", defaultObject: loggingInstance, releases: "Logging 5 and 6", agent: true,
			kind:   namespaced("logging.openshift.io/v1alpha1", "LogFileMetricExporter", "logfilemetricexporters"),
			fields: []fieldSpec{{path: "spec", workloads: named("logfilesmetricexporter"), operatorAppendsTolerations: true}},
		},
		{
			name: "store", kind: clusterLoggings, defaultObject: loggingInstance, releases: "Logging 5", version: loggingVersion,
			disruption: DisruptionRisk{DataVolumes: []string{"elasticsearch-storage"}}, customize: useOuterKibanaFields,
			extraSnapshotPaths: []string{
				"spec.logStore.type", "spec.logStore.elasticsearch.storage.size", "spec.curation.type", "spec.visualization.type",
			},
			fields: []fieldSpec{
				{
					path: "spec.logStore.elasticsearch", operatorAppendsTolerations: true,
					when:      valueIs("spec.logStore.type", "elasticsearch"),
					workloads: labelled("component", "elasticsearch").and(labelled("component", "indexManagement")),
					localData: messageIf(not(isSet("spec.logStore.elasticsearch.storage.size")),
						"Elasticsearch has no storage size, and keeps its logs in an emptyDir"),
				},
				{
					path: "spec.curation.curator", workloads: named("curator"), onlyIfWorkloadExists: true,
					when: valueIs("spec.curation.type", "curator"),
				},
				{path: "spec.visualization.kibana", workloads: named("kibana"), when: valueIs("spec.visualization.type", "kibana")},
				{
					path: "spec.visualization", workloads: named("logging-view-plugin"),
					when: valueIs("spec.visualization.type", "ocp-console"), minVersion: sinceOrUnknown("5.7"),
				},
			},
		},
		{
			name: "loki", kind: namespaced("loki.grafana.com/v1", "LokiStack", "lokistacks"),
			defaultObject: loggingNamespace + "/logging-loki",
			fields: []fieldSpec{
				{path: "spec.template.compactor", workloads: named("NAME-compactor")},
				{path: "spec.template.distributor", workloads: named("NAME-distributor")},
				{path: "spec.template.gateway", workloads: named("NAME-gateway")},
				{path: "spec.template.indexGateway", workloads: named("NAME-index-gateway")},
				{path: "spec.template.ingester", workloads: named("NAME-ingester")},
				{path: "spec.template.querier", workloads: named("NAME-querier")},
				{path: "spec.template.queryFrontend", workloads: named("NAME-query-frontend")},
				{path: "spec.template.ruler", workloads: named("NAME-ruler")},
			},
			customize: func(o configObject, in *Instance) { in.KeepIfPinned = o.GetNamespace() != loggingNamespace },
		},
		{
			name: "ui", kind: clusterScoped("observability.openshift.io/v1alpha1", "UIPlugin", "uiplugins"),
			defaultObject: "logging", version: observabilityVersion,
			fields: []fieldSpec{{path: "spec.deployment", workloads: named("NAME").ownedByObject(), minVersion: since("0.3.0")}},
		},
	},
})

// collectors finds the collector's DaemonSet, whose name differs between releases.
func collectors(o configObject) []cluster.Ref {
	if cluster.RefOf(o).Path() == loggingInstance {
		return named("collector", "fluentd")(o)
	}
	return named("NAME")(o)
}

// readsLegacyCollection reports whether the operator may take tolerations from spec.collection.logs.fluentd. Logging 5.4
// and earlier read only that field. Logging 5.5 and 5.6 ignore the field if spec.collection.type is set. In 5.7 and later,
// tolerations in that field override those in spec.collection, even if the collector is Vector.
func readsLegacyCollection(o configObject) bool {
	hasLegacyTolerations := o.has("spec.collection.logs.fluentd.tolerations")
	if !hasCollectorType(o) {
		return hasLegacyTolerations || o.has("spec.collection.logs") && !o.has("spec.collection.tolerations")
	}
	v := loggingVersion.installed(o)
	return hasLegacyTolerations && (v == nil || v.AtLeast(version.MajorMinor(5, 7)))
}

// readsCollection reports whether the operator may take tolerations from spec.collection.
func readsCollection(o configObject) bool {
	return o.has("spec.collection") && !readsLegacyCollection(o) || hasCollectorType(o) && loggingVersion.installed(o) == nil
}

var hasCollectorType = valueIs("spec.collection.type", "fluentd", "vector")

// useOuterKibanaFields edits Kibana's selector or tolerations directly under spec.visualization if the user has set them
// there. A value under spec.visualization.kibana would override the user's value.
func useOuterKibanaFields(o configObject, in *Instance) {
	onlyOuter := func(key string) bool {
		return o.has("spec.visualization."+key) && !o.has("spec.visualization.kibana."+key)
	}
	for i, field := range in.PlacementFields {
		if field.Name() == "kibana" && onlyOuter("nodeSelector") {
			in.PlacementFields[i].Selector = fieldAt("spec.visualization.nodeSelector")
		}
		if field.Name() == "kibana" && onlyOuter("tolerations") {
			in.PlacementFields[i].Tolerations = fieldAt("spec.visualization.tolerations")
		}
	}
}
