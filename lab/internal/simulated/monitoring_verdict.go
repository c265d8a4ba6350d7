package simulated

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	prommodel "github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

// A verdict holds the problems that the monitoring operator finds in a ConfigMap, on a cluster with the default feature
// set.
type verdict struct {
	// invalid stops the operator, and makes the admission webhook deny the ConfigMap.
	invalid error
	// unsupported stops the operator, but the admission webhook admits the ConfigMap.
	unsupported error
	// failing keeps one component from being updated.
	failing error
	// blocksUpgrade only makes the operator report Upgradeable=False.
	blocksUpgrade error
}

// errParserPanics marks a config on which the real parser panics with a nil dereference.
var errParserPanics = errors.New("the user-workload config is null")

// addIf adds a problem to one of a verdict's fields if the condition is true.
func addIf(to *error, condition bool, problem string) {
	if condition {
		*to = errors.Join(*to, errors.New(problem))
	}
}

// invalidOrFailing returns the field of v for a problem whose effect depends on the release. OpenShift 5.0 finds the
// problem while parsing, so the config is invalid. Earlier releases find it when they build the component, which then fails.
func (v *verdict) invalidOrFailing(e *env) *error {
	if e.atLeast(23) {
		return &v.invalid
	}
	return &v.failing
}

// requireRelease marks the config invalid if it sets a key that 4.minor introduced and the cluster is older than that.
// Releases before 4.18 accept unknown keys.
func (v *verdict) requireRelease(e *env, minor uint, isSet bool, name string) {
	addIf(&v.invalid, isSet && e.atLeast(18) && !e.atLeast(minor), "unknown field "+name)
}

// parseMonitoring decodes a ConfigMap into a T as the cluster's release does. The parser gets stricter in each of 4.17,
// 4.18 and 4.19.
func parseMonitoring[T interface{ check(*env, *verdict) }](e *env, configMap *corev1.ConfigMap) (config T, v verdict) {
	text, ok := configMap.Data["config.yaml"]
	if !ok {
		return config, verdict{invalid: fmt.Errorf("the ConfigMap %s has no config.yaml key", configMap.Name)}
	}
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		return config, verdict{invalid: err}
	}
	_, isUserWorkload := any(config).(userWorkloadConfig)
	if isUserWorkload && e.atLeast(18) && text != "" && string(data) == "null" {
		return config, verdict{invalid: errParserPanics}
	}
	quoted, err := decodeLeniently(data, &config)
	if err != nil {
		return config, verdict{invalid: err}
	}
	_, duplicateKey := yaml.YAMLToJSONStrict([]byte(text))
	unknownKey := errors.Join(duplicateKey, yaml.UnmarshalStrict(quoted, new(T)))
	// Unlike the YAML library, Kubernetes' JSON decoder is case-sensitive.
	strictErrs, err := kjson.UnmarshalStrict(data, new(T))
	strictErr := errors.Join(append(strictErrs, err)...)
	switch {
	case e.atLeast(19):
		v.invalid = cmp.Or(unknownKey, strictErr)
	case e.atLeast(18):
		v.invalid = unknownKey
		v.blocksUpgrade = strictErr
	case e.atLeast(17):
		v.blocksUpgrade = unknownKey
	}
	config.check(e, &v)
	return config, v
}

// decodeLeniently accepts a number or a boolean where a string belongs, and returns the JSON with those values quoted.
// The real operator is lenient because sigs.k8s.io/yaml converts such values, except inside embedded structs. Most types
// here are embedded, so this function does the conversion. It does not convert a Secret's name, because the real types
// embed that field too, and the real operator therefore refuses a number there.
func decodeLeniently(data []byte, config any) ([]byte, error) {
	for {
		err := json.Unmarshal(data, config)
		typeErr, ok := errors.AsType[*json.UnmarshalTypeError](err)
		if !ok || typeErr.Type.Kind() != reflect.String || typeErr.Value != "number" && typeErr.Value != "bool" ||
			strings.HasSuffix(typeErr.Field, "LocalObjectReference.name") {
			return data, err
		}
		start := bytes.LastIndexAny(data[:typeErr.Offset], ":,[") + 1
		data = fmt.Appendf(nil, "%s%q%s", data[:start], data[start:typeErr.Offset], data[typeErr.Offset:])
	}
}

func (c platformConfig) check(e *env, v *verdict) {
	c.PrometheusK8s.check(e, v)
	profile := cmp.Or(c.PrometheusK8s.CollectionProfile, "full")
	if e.atLeast(22) {
		addIf(&v.invalid, profile != "full" && profile != "minimal", "unknown collection profile")
	} else {
		addIf(&v.unsupported, profile != "full" && (profile != "minimal" || !e.atLeast(19)), "the collection profile is not available")
	}
	addIf(&v.blocksUpgrade, e.atLeast(22) && c.K8sPrometheusAdapter != nil, "k8sPrometheusAdapter is deprecated")
	addIf(v.invalidOrFailing(e), !slices.Contains([]string{"", "None", "Metadata", "Request", "RequestResponse"},
		c.MetricsServer.Audit.Profile), "unknown audit profile")
	v.requireRelease(e, 20, c.MetricsServer.Verbosity != nil, "verbosity")

	v.requireRelease(e, 23, c.KubeStateMetrics.AdditionalResourceLabels != nil, "additionalResourceLabels")
	// Each of these resources may be listed once, with at least one label and no empty or repeated label.
	resources := sets.New("jobs", "cronjobs")
	for _, entry := range c.KubeStateMetrics.AdditionalResourceLabels {
		distinct := sets.New(entry.Labels...).Delete("").Len()
		addIf(&v.invalid, !resources.Has(entry.Resource) || distinct == 0 ||
			distinct < len(entry.Labels), "invalid additionalResourceLabels")
		resources.Delete(entry.Resource)
	}
	c.NodeExporter.check(e, v)
}

func (c nodeExporterConfig) check(e *env, v *verdict) {
	anyInvalid := func(patterns []string) bool {
		return slices.ContainsFunc(patterns, func(p string) bool { _, err := regexp.Compile(p); return err != nil })
	}
	collectors := c.Collectors
	v.requireRelease(e, 22, collectors.Ethtool != nil, "ethtool")
	v.requireRelease(e, 23, cmp.Or(collectors.DmMultipath, collectors.NvmeSubsystem, collectors.Softirqs, collectors.Zoneinfo) != nil ||
		collectors.Interrupts != nil, "in collectors")
	addIf(&v.invalid, collectors.Interrupts != nil && anyInvalid(collectors.Interrupts.Include), "invalid pattern of interrupts")
	addIf(v.invalidOrFailing(e), collectors.Systemd.Enabled != nil && *collectors.Systemd.Enabled &&
		anyInvalid(collectors.Systemd.Units), "invalid pattern of systemd units")
	addIf(&v.failing, (!collectors.Netdev.off() || !collectors.Netclass.off()) &&
		anyInvalid(c.IgnoredNetworkDevices), "invalid pattern of network devices")
}

func (c userWorkloadConfig) check(e *env, v *verdict) {
	c.Prometheus.check(e, v)
	checkAlertmanagers(e, v, c.ThanosRuler.AdditionalAlertmanagerConfigs)
	for _, interval := range []string{c.Prometheus.ScrapeInterval, c.Prometheus.EvaluationInterval, c.ThanosRuler.EvaluationInterval} {
		d, err := prommodel.ParseDuration(cmp.Or(interval, "30s"))
		inRange := err == nil && time.Duration(d) >= 5*time.Second && time.Duration(d) <= 5*time.Minute
		addIf(&v.invalid, e.atLeast(18) && !inRange, "an interval is not from 5s to 5m")
	}
}

func (c prometheusConfig) check(e *env, v *verdict) {
	checkAlertmanagers(e, v, c.AdditionalAlertmanagerConfigs)
	reserved := sets.KeySet(c.ExternalLabels).HasAny("cluster", "prometheus", "prometheus_replica")
	addIf(&v.blocksUpgrade, reserved && e.atLeast(19), "reserved external label")
	addIf(&v.invalid, reserved && e.atLeast(20), "reserved external label")

	file := c.QueryLogFile
	if !e.atLeast(23) {
		file = path.Clean(file)
	}
	dir := path.Dir(file)
	stream := file == "/dev/stdout" || file == "/dev/stderr" || file == "/dev/null"
	relativeDir := dir != "." && !path.IsAbs(dir)
	addIf(v.invalidOrFailing(e), dir == "/" || dir == "/dev" && !stream || relativeDir, "invalid queryLogFile")

	for _, target := range c.RemoteWrite {
		v.requireRelease(e, 21, target.MetadataConfig.MaxSamplesPerSend != nil, "maxSamplesPerSend")
		v.requireRelease(e, 21, target.Sigv4.UseFIPSSTSEndpoint != nil, "useFIPSSTSEndpoint")
		v.requireRelease(e, 23, target.Sigv4.ExternalID != nil, "externalId")
		v.requireRelease(e, 23, target.MessageVersion != nil, "messageVersion")
		addIf(&v.invalid, e.atLeast(23) && target.MessageVersion != nil &&
			!slices.Contains([]string{"", "V1.0", "V2.0"}, *target.MessageVersion), "unknown messageVersion")
		for _, relabel := range target.WriteRelabelConfigs {
			addIf(&v.invalid, relabel.Modulus < 0 && !e.atLeast(23), "negative modulus")
		}
	}
}

func checkAlertmanagers(e *env, v *verdict, list []additionalAlertmanager) {
	for _, a := range list {
		usesAPIv1 := a.APIVersion == "v1" && !e.atLeast(20)
		addIf(&v.blocksUpgrade, usesAPIv1 && e.atLeast(18), "Alertmanager API v1 is going away")
		addIf(&v.invalid, usesAPIv1 && e.atLeast(19), "Alertmanager API v1 is gone")
		for _, key := range []secretKey{a.BearerToken, a.TLSConfig.CA, a.TLSConfig.Cert, a.TLSConfig.Key} {
			addIf(&v.failing, key != nil && (key.Name == "" || key.Key == ""), "a Secret lacks its name or key")
		}
	}
}
