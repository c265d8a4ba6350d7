package monitoringconfig

import (
	"math"

	corev1 "k8s.io/api/core/v1"
)

// This file lists the keys of each release from 4.4 on. They follow pkg/manifests/types.go and config.go at the tip of each
// release branch of openshift/cluster-monitoring-operator. from(14) means from 4.14, until(5) means up to 4.5, and
// from(23) means from 5.0.

var (
	stringList  = listOf(text)
	labels      = mapOf(text)
	resources   = schemaFor[corev1.ResourceRequirements]()
	spread      = schemaFor[[]corev1.TopologySpreadConstraint]()
	secretKey   = schemaFor[corev1.SecretKeySelector]()
	enabledOnly = object(fields{"enabled": boolean})
	audit       = object(fields{"profile": text.where(oneOf(validatesEarly, "None", "Metadata", "Request", "RequestResponse"))})
	interval    = text.where(validInterval)
	// mountedKey is a Secret key selector from which the operator builds a file path, so both name and key are required.
	mountedKey = secretKey.where(validSecretKey)

	placement = fields{"nodeSelector": labels, "tolerations": schemaFor[[]corev1.Toleration]()}

	externalLabels = schema{kind: objectKind, elem: &text, reserved: []string{"cluster", "prometheus", "prometheus_replica"}}

	claim = object(fields{
		"apiVersion": text, "kind": text, "status": schemaFor[corev1.PersistentVolumeClaimStatus](),
		"metadata": object(fields{"name": text, "labels": labels, "annotations": labels}),
		"spec":     schemaFor[corev1.PersistentVolumeClaimSpec](),
	})

	alertmanagers = listOf(object(fields{
		"apiVersion": text.where(validAlertmanagerAPI), "pathPrefix": text, "scheme": text, "timeout": text,
		"bearerToken": mountedKey, "staticConfigs": stringList,
		"tlsConfig": object(fields{
			"ca": mountedKey, "cert": mountedKey, "key": mountedKey,
			"serverName": text, "insecureSkipVerify": boolean,
		}),
	}))

	prometheus = fields{
		"externalLabels": externalLabels, "remoteWrite": remoteWrite, "retention": text, "volumeClaimTemplate": claim,
		"logLevel": text.from(6), "additionalAlertmanagerConfigs": alertmanagers.from(8),
		"queryLogFile": text.where(validQueryLogFile).from(10), "retentionSize": text.from(11),
	}

	prometheusOperator = placedComponent(resourcesFrom(14), spreadFrom(14), fields{"logLevel": text.from(6)})

	collectors = object(fields{
		"buddyinfo": enabledOnly, "cpufreq": enabledOnly, "netdev": enabledOnly, "tcpstat": enabledOnly,
		"netclass": object(fields{"enabled": boolean, "useNetlink": boolean}),
		"ksmd":     enabledOnly.from(14), "mountstats": enabledOnly.from(14), "processes": enabledOnly.from(14),
		"systemd":     object(fields{"enabled": boolean, "units": listOf(text.where(validUnit))}).from(14),
		"ethtool":     enabledOnly.from(22),
		"dmMultipath": enabledOnly.from(23), "nvmeSubsystem": enabledOnly.from(23),
		"softirqs": enabledOnly.from(23), "zoneinfo": enabledOnly.from(23),
		"interrupts": object(fields{"include": listOf(text.where(validInterrupt))}).from(23),
	})
)

// placedComponent returns the schema of a block that takes a node selector and tolerations.
func placedComponent(groups ...fields) schema { return object(append(groups, placement)...) }

// resourcesFrom and spreadFrom return the keys resources and topologySpreadConstraints, which the blocks gained
// in different releases.
func resourcesFrom(first release) fields { return fields{"resources": resources.from(first)} }
func spreadFrom(first release) fields    { return fields{"topologySpreadConstraints": spread.from(first)} }

var configs = map[Scope]schema{
	Platform: object(fields{
		"alertmanagerMain": placedComponent(resourcesFrom(always), spreadFrom(12), fields{
			"volumeClaimTemplate": claim, "hostport": text.until(5),
			"enabled": boolean.from(9), "logLevel": text.from(9),
			"enableUserAlertmanagerConfig": boolean.from(10), "secrets": stringList.from(13),
		}),
		"prometheusK8s": placedComponent(resourcesFrom(always), spreadFrom(12), prometheus, fields{
			"hostport": text.until(5), "enforcedBodySizeLimit": text.from(11),
			"collectionProfile": text.where(validCollectionProfile).from(13),
		}),
		"prometheusOperator": prometheusOperator,
		"prometheusOperatorAdmissionWebhook": object(fields{
			"resources": resources, "topologySpreadConstraints": spread,
		}).from(14),
		"kubeStateMetrics": placedComponent(resourcesFrom(14), spreadFrom(14), fields{
			"additionalResourceLabels": listOf(object(fields{"resource": text, "labels": stringList})).
				where(validResourceLabels).from(23),
		}),
		"openshiftStateMetrics": placedComponent(resourcesFrom(14), spreadFrom(14)),
		"telemeterClient": placedComponent(resourcesFrom(14), spreadFrom(14), fields{
			"clusterID": text, "enabled": boolean, "telemeterServerURL": text, "token": text,
		}),
		"thanosQuerier": placedComponent(resourcesFrom(always), spreadFrom(14), fields{
			"logLevel": text.from(7), "enableRequestLogging": boolean.from(10), "enableCORS": boolean.from(14),
		}).from(5),
		"k8sPrometheusAdapter": placedComponent(resourcesFrom(14), spreadFrom(14), fields{
			"audit": object(fields{"profile": text}).from(10), "dedicatedServiceMonitors": enabledOnly.from(10),
		}),
		"metricsServer": placedComponent(resourcesFrom(always), spreadFrom(always), fields{
			"audit": audit.from(16), "verbosity": count.where(between(0, math.MaxUint8)).from(20),
		}).from(15),
		"monitoringPlugin": placedComponent(resourcesFrom(always), spreadFrom(always)).from(14),
		"nodeExporter": object(fields{
			"collectors": collectors, "ignoredNetworkDevices": listOf(text.where(validDevice)).from(14),
			"maxProcs": count.where(between(0, math.MaxUint32)).from(14), "resources": resources.from(14),
		}).from(13),
		"http":               object(fields{"httpProxy": text, "httpsProxy": text, "noProxy": text}),
		"enableUserWorkload": boolean.from(6),
		"userWorkload":       object(fields{"rulesWithoutLabelEnforcementAllowed": boolean}).from(18),

		"grafana":                        object(placement, fields{"enabled": boolean.from(9), "hostport": text.until(5)}).until(10),
		"techPreviewUserWorkload":        enabledOnly.until(7),
		"prometheusUserWorkload":         anyMapping.until(6),
		"prometheusOperatorUserWorkload": anyMapping.until(6),
		"thanosRuler":                    anyMapping.from(5).until(6),
	}),

	UserWorkload: object(fields{
		"prometheus": placedComponent(resourcesFrom(always), spreadFrom(14), prometheus, fields{
			"enforcedSampleLimit": count, "enforcedTargetLimit": count.from(9), "enforcedLabelLimit": count.from(11),
			"enforcedLabelNameLengthLimit": count.from(11), "enforcedLabelValueLengthLimit": count.from(11),
			"additionalAlertmanagerConfigs": alertmanagers.from(9),
			"evaluationInterval":            interval.from(18), "scrapeInterval": interval.from(18),
		}),
		"prometheusOperator": prometheusOperator,
		"thanosRuler": placedComponent(resourcesFrom(always), spreadFrom(12), fields{
			"logLevel": text, "volumeClaimTemplate": claim, "additionalAlertmanagerConfigs": alertmanagers.from(9),
			"retention": text.from(10), "evaluationInterval": interval.from(18),
		}),
		"alertmanager": placedComponent(resourcesFrom(always), spreadFrom(14), fields{
			"enabled": boolean, "enableAlertmanagerConfig": boolean, "logLevel": text,
			"volumeClaimTemplate": claim, "secrets": stringList.from(13),
		}).from(11),
		"namespacesWithoutLabelEnforcement": stringList.from(18),
	}),
}

// removal describes a component that platform monitoring no longer has. Later releases may still accept its key.
type removal struct {
	since             release // the first release without the component
	blocksUpgradeFrom release // the first release in which the key, although accepted, blocks upgrades
	fix               string
}

const moveToUserWorkload = "Remove it; such settings now go in the ConfigMap user-workload-monitoring-config."

var removedComponents = map[string]removal{
	"grafana": {since: 11, blocksUpgradeFrom: never, fix: "Remove it; the web console has the dashboards."},
	"k8sPrometheusAdapter": {
		since: 16, blocksUpgradeFrom: 22,
		fix: "Remove it and set metricsServer, which inherits nothing from it.",
	},
	"techPreviewUserWorkload":        {since: 8, blocksUpgradeFrom: never, fix: "Remove it; enableUserWorkload took its place."},
	"prometheusUserWorkload":         {since: 7, blocksUpgradeFrom: never, fix: moveToUserWorkload},
	"prometheusOperatorUserWorkload": {since: 7, blocksUpgradeFrom: never, fix: moveToUserWorkload},
	"thanosRuler":                    {since: 7, blocksUpgradeFrom: never, fix: moveToUserWorkload},
}
