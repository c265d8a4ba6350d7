package simulated

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The types below hold every key that the operator's two ConfigMaps take in any release from 4.11.

type toggle struct {
	Enabled *bool `json:"enabled"`
}

// off reports whether enabled is set to false. It returns false if enabled is unset.
func (t toggle) off() bool { return t.Enabled != nil && !*t.Enabled }

type auditConfig struct {
	Profile string `json:"profile"`
}

// placementConfig has the keys that the section of nearly every component accepts.
type placementConfig struct {
	NodeSelector              map[string]string                 `json:"nodeSelector"`
	Tolerations               []corev1.Toleration               `json:"tolerations"`
	TopologySpreadConstraints []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints"`
	Resources                 *corev1.ResourceRequirements      `json:"resources"`
}

// loggingConfig is the section of a component that also has a log level.
type loggingConfig struct {
	placementConfig
	LogLevel string `json:"logLevel"`
}

// statefulConfig is the section of a component that also has a volume.
type statefulConfig struct {
	loggingConfig
	VolumeClaimTemplate *struct {
		metav1.TypeMeta
		Metadata struct {
			Name        string            `json:"name"`
			Labels      map[string]string `json:"labels"`
			Annotations map[string]string `json:"annotations"`
		} `json:"metadata"`
		Spec   corev1.PersistentVolumeClaimSpec   `json:"spec"`
		Status corev1.PersistentVolumeClaimStatus `json:"status"`
	} `json:"volumeClaimTemplate"`
}

type alertmanagerConfig struct {
	statefulConfig
	Enabled *bool    `json:"enabled"`
	Secrets []string `json:"secrets"`
}

type prometheusConfig struct {
	statefulConfig
	AdditionalAlertmanagerConfigs []additionalAlertmanager `json:"additionalAlertmanagerConfigs"`
	ExternalLabels                map[string]string        `json:"externalLabels"`
	QueryLogFile                  string                   `json:"queryLogFile"`
	RemoteWrite                   []remoteWrite            `json:"remoteWrite"`
	Retention                     string                   `json:"retention"`
	RetentionSize                 string                   `json:"retentionSize"`
}

type adapterConfig struct {
	placementConfig
	Audit                    auditConfig `json:"audit"`
	DedicatedServiceMonitors toggle      `json:"dedicatedServiceMonitors"`
}

type nodeExporterConfig struct {
	Collectors struct {
		Buddyinfo     toggle  `json:"buddyinfo"`
		Cpufreq       toggle  `json:"cpufreq"`
		Ksmd          toggle  `json:"ksmd"`
		Mountstats    toggle  `json:"mountstats"`
		Netdev        toggle  `json:"netdev"`
		Processes     toggle  `json:"processes"`
		Tcpstat       toggle  `json:"tcpstat"`
		DmMultipath   *toggle `json:"dmMultipath"`
		Ethtool       *toggle `json:"ethtool"`
		NvmeSubsystem *toggle `json:"nvmeSubsystem"`
		Softirqs      *toggle `json:"softirqs"`
		Zoneinfo      *toggle `json:"zoneinfo"`
		Netclass      struct {
			toggle
			UseNetlink bool `json:"useNetlink"`
		} `json:"netclass"`
		Systemd struct {
			toggle
			Units []string `json:"units"`
		} `json:"systemd"`
		Interrupts *struct {
			Include []string `json:"include"`
		} `json:"interrupts"`
	} `json:"collectors"`
	IgnoredNetworkDevices []string                     `json:"ignoredNetworkDevices"`
	MaxProcs              uint32                       `json:"maxProcs"`
	Resources             *corev1.ResourceRequirements `json:"resources"`
}

type platformConfig struct {
	AlertmanagerMain struct {
		alertmanagerConfig
		EnableUserAlertmanagerConfig bool `json:"enableUserAlertmanagerConfig"`
	} `json:"alertmanagerMain"`
	PrometheusK8s struct {
		prometheusConfig
		CollectionProfile     string `json:"collectionProfile"`
		EnforcedBodySizeLimit string `json:"enforcedBodySizeLimit"`
	} `json:"prometheusK8s"`
	TelemeterClient struct {
		placementConfig
		Enabled            *bool  `json:"enabled"`
		ClusterID          string `json:"clusterID"`
		TelemeterServerURL string `json:"telemeterServerURL"`
		Token              string `json:"token"`
	} `json:"telemeterClient"`
	ThanosQuerier struct {
		loggingConfig
		EnableRequestLogging bool `json:"enableRequestLogging"`
		EnableCORS           bool `json:"enableCORS"`
	} `json:"thanosQuerier"`
	MetricsServer struct {
		placementConfig
		Audit     auditConfig `json:"audit"`
		Verbosity *uint8      `json:"verbosity"`
	} `json:"metricsServer"`
	K8sPrometheusAdapter               *adapterConfig `json:"k8sPrometheusAdapter"`
	PrometheusOperatorAdmissionWebhook struct {
		Resources                 *corev1.ResourceRequirements      `json:"resources"`
		TopologySpreadConstraints []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints"`
	} `json:"prometheusOperatorAdmissionWebhook"`
	NodeExporter       nodeExporterConfig `json:"nodeExporter"`
	PrometheusOperator loggingConfig      `json:"prometheusOperator"`
	KubeStateMetrics   struct {
		placementConfig
		AdditionalResourceLabels []struct {
			Resource string   `json:"resource"`
			Labels   []string `json:"labels"`
		} `json:"additionalResourceLabels"`
	} `json:"kubeStateMetrics"`
	OpenShiftStateMetrics placementConfig `json:"openshiftStateMetrics"`
	MonitoringPlugin      placementConfig `json:"monitoringPlugin"`
	EnableUserWorkload    bool            `json:"enableUserWorkload"`
	UserWorkload          struct {
		RulesWithoutLabelEnforcementAllowed bool `json:"rulesWithoutLabelEnforcementAllowed"`
	} `json:"userWorkload"`
	HTTP struct {
		HTTPProxy  string `json:"httpProxy"`
		HTTPSProxy string `json:"httpsProxy"`
		NoProxy    string `json:"noProxy"`
	} `json:"http"`
}

// removedConfig holds the key that 4.11 removed. Releases that parse strictly refuse it.
type removedConfig struct {
	Grafana placementConfig `json:"grafana"`
}

type userWorkloadConfig struct {
	Alertmanager struct {
		alertmanagerConfig
		EnableAlertmanagerConfig bool `json:"enableAlertmanagerConfig"`
	} `json:"alertmanager"`
	Prometheus struct {
		prometheusConfig
		EnforcedLabelLimit            uint64 `json:"enforcedLabelLimit"`
		EnforcedLabelNameLengthLimit  uint64 `json:"enforcedLabelNameLengthLimit"`
		EnforcedLabelValueLengthLimit uint64 `json:"enforcedLabelValueLengthLimit"`
		EnforcedSampleLimit           uint64 `json:"enforcedSampleLimit"`
		EnforcedTargetLimit           uint64 `json:"enforcedTargetLimit"`
		EvaluationInterval            string `json:"evaluationInterval"`
		ScrapeInterval                string `json:"scrapeInterval"`
	} `json:"prometheus"`
	ThanosRuler struct {
		statefulConfig
		AdditionalAlertmanagerConfigs []additionalAlertmanager `json:"additionalAlertmanagerConfigs"`
		EvaluationInterval            string                   `json:"evaluationInterval"`
		Retention                     string                   `json:"retention"`
	} `json:"thanosRuler"`
	PrometheusOperator                loggingConfig `json:"prometheusOperator"`
	NamespacesWithoutLabelEnforcement []string      `json:"namespacesWithoutLabelEnforcement"`
}
