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
	// Both invalid and unsupported stop the operator. The admission webhook denies only an invalid config.
	invalid, unsupported error
	// failing keeps one component from being updated. blocksUpgrade only makes the operator report Upgradeable=False.
	failing, blocksUpgrade error
}

// errPanics marks a config on which the real parser panics with a nil dereference.
var errPanics = errors.New("the user-workload config is null")

// addIf adds a problem to one of a verdict's fields if the condition is true.
func addIf(to *error, condition bool, problem string) {
	if condition {
		*to = errors.Join(*to, errors.New(problem))
	}
}

// invalidOrFailing returns the field for a value that 5.0 checks while parsing, which makes the config invalid. Earlier
// releases check the value only when they build its component, which then fails.
func (v *verdict) invalidOrFailing(e *env) *error {
	if e.atLeast(23) {
		return &v.invalid
	}
	return &v.failing
}

// requireRelease marks the config invalid if a key is set on a strict release before 4.minor, which introduced the key.
func (v *verdict) requireRelease(e *env, minor uint, set bool, name string) {
	addIf(&v.invalid, set && e.atLeast(18) && !e.atLeast(minor), "unknown field "+name)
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
	if _, user := any(config).(userWorkloadConfig); user && e.atLeast(18) && text != "" && string(data) == "null" {
		return config, verdict{invalid: errPanics}
	}
	quoted, err := decodeLeniently(data, &config)
	if err != nil {
		return config, verdict{invalid: err}
	}
	_, duplicateKey := yaml.YAMLToJSONStrict([]byte(text))
	unknownKey := errors.Join(duplicateKey, yaml.UnmarshalStrict(quoted, new(T)))
	strictErrs, err := kjson.UnmarshalStrict(data, new(T))
	strictErr := errors.Join(append(strictErrs, err)...)
	switch {
	case e.atLeast(19):
		v.invalid = cmp.Or(unknownKey, strictErr)
	case e.atLeast(18):
		v.invalid, v.blocksUpgrade = unknownKey, strictErr
	case e.atLeast(17):
		v.blocksUpgrade = unknownKey
	}
	config.check(e, &v)
	return config, v
}

// decodeLeniently accepts a number or a boolean where a string belongs, and returns the JSON with those values quoted.
// The real operator gets this from sigs.k8s.io/yaml, which does not do it inside embedded structs. Most types here are
// embedded, so it is done by hand. The exception is a Secret's name, which is embedded in the real types too.
func decodeLeniently(data []byte, config any) ([]byte, error) {
	for {
		err := json.Unmarshal(data, config)
		wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
		if !ok || wrong.Type.Kind() != reflect.String || wrong.Value != "number" && wrong.Value != "bool" ||
			strings.HasSuffix(wrong.Field, "LocalObjectReference.name") {
			return data, err
		}
		start := bytes.LastIndexAny(data[:wrong.Offset], ":,[") + 1
		data = fmt.Appendf(nil, "%s%q%s", data[:start], data[start:wrong.Offset], data[wrong.Offset:])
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
	broken := func(patterns []string) bool {
		return slices.ContainsFunc(patterns, func(p string) bool { _, err := regexp.Compile(p); return err != nil })
	}
	all := c.Collectors
	v.requireRelease(e, 22, all.Ethtool != nil, "ethtool")
	v.requireRelease(e, 23, cmp.Or(all.DmMultipath, all.NvmeSubsystem, all.Softirqs, all.Zoneinfo) != nil ||
		all.Interrupts != nil, "in collectors")
	addIf(&v.invalid, all.Interrupts != nil && broken(all.Interrupts.Include), "invalid pattern of interrupts")
	addIf(v.invalidOrFailing(e), all.Systemd.Enabled != nil && *all.Systemd.Enabled &&
		broken(all.Systemd.Units), "invalid pattern of systemd units")
	addIf(&v.failing, (!all.Netdev.off() || !all.Netclass.off()) &&
		broken(c.IgnoredNetworkDevices), "invalid pattern of network devices")
}

func (c userWorkloadConfig) check(e *env, v *verdict) {
	c.Prometheus.check(e, v)
	checkAlertmanagers(e, v, c.ThanosRuler.AdditionalAlertmanagerConfigs)
	for _, interval := range []string{c.Prometheus.ScrapeInterval, c.Prometheus.EvaluationInterval, c.ThanosRuler.EvaluationInterval} {
		d, err := prommodel.ParseDuration(cmp.Or(interval, "30s"))
		addIf(&v.invalid, e.atLeast(18) &&
			(err != nil || time.Duration(d) < 5*time.Second || time.Duration(d) > 5*time.Minute), "an interval is not from 5s to 5m")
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
	addIf(v.invalidOrFailing(e), dir == "/" || dir == "/dev" && !stream || dir != "." && !path.IsAbs(dir), "invalid queryLogFile")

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
		v1 := a.APIVersion == "v1" && !e.atLeast(20)
		addIf(&v.blocksUpgrade, v1 && e.atLeast(18), "Alertmanager API v1 is going away")
		addIf(&v.invalid, v1 && e.atLeast(19), "Alertmanager API v1 is gone")
		for _, key := range []secretKey{a.BearerToken, a.TLSConfig.CA, a.TLSConfig.Cert, a.TLSConfig.Key} {
			addIf(&v.failing, key != nil && (key.Name == "" || key.Key == ""), "a Secret lacks its name or key")
		}
	}
}
