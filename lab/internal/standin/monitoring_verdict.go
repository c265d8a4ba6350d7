package standin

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

// A verdict is what the operator of a cluster with the default feature set makes of a ConfigMap.
type verdict struct {
	// invalid stops the operator, and its webhook denies it. unsupported stops it too, but the webhook admits it.
	invalid, unsupported error
	// failing keeps one component from being updated. doubtful only blocks upgrades.
	failing, doubtful error
}

// errPanics takes the place of the real parser's nil dereference.
var errPanics = errors.New("the user-workload config is null")

// note adds a fault to one of a verdict's fields, if the condition holds.
func note(to *error, condition bool, fault string) {
	if condition {
		*to = errors.Join(*to, errors.New(fault))
	}
}

// late returns the field for a value that 5.0 checks while it parses, and earlier releases when they build its component.
func (v *verdict) late(e *env) *error {
	if e.since(23) {
		return &v.invalid
	}
	return &v.failing
}

// newKey refuses a key before the 4.x release that brought it.
func (v *verdict) newKey(e *env, since uint, set bool, name string) {
	note(&v.invalid, set && e.since(18) && !e.since(since), "unknown field "+name)
}

// parseMonitoring decodes a ConfigMap into a T as this release does. Each of 4.17, 4.18 and 4.19 is stricter than the last.
func parseMonitoring[T interface{ check(*env, *verdict) }](e *env, configMap *corev1.ConfigMap) (config T, v verdict) {
	text, ok := configMap.Data["config.yaml"]
	if !ok {
		return config, verdict{invalid: fmt.Errorf("the ConfigMap %s has no config.yaml key", configMap.Name)}
	}
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		return config, verdict{invalid: err}
	}
	if _, user := any(config).(userWorkloadConfig); user && e.since(18) && text != "" && string(data) == "null" {
		return config, verdict{invalid: errPanics}
	}
	quoted, err := decodeLeniently(data, &config)
	if err != nil {
		return config, verdict{invalid: err}
	}
	_, duplicateKey := yaml.YAMLToJSONStrict([]byte(text))
	unknownKey := errors.Join(duplicateKey, yaml.UnmarshalStrict(quoted, new(T)))
	strictErrs, err := kjson.UnmarshalStrict(data, new(T))
	sloppy := errors.Join(append(strictErrs, err)...)
	switch {
	case e.since(19):
		v.invalid = cmp.Or(unknownKey, sloppy)
	case e.since(18):
		v.invalid, v.doubtful = unknownKey, sloppy
	case e.since(17):
		v.doubtful = unknownKey
	}
	config.check(e, &v)
	return config, v
}

// decodeLeniently takes a number or a boolean for a string, and returns the JSON with those in quotes. sigs.k8s.io/yaml
// does that for the operator, but not in embedded structs: most of the types here, and there only a Secret's name.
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
	if e.since(22) {
		note(&v.invalid, profile != "full" && profile != "minimal", "unknown collection profile")
	} else {
		note(&v.unsupported, profile != "full" && (profile != "minimal" || !e.since(19)), "the collection profile is not available")
	}
	note(&v.doubtful, e.since(22) && c.K8sPrometheusAdapter != nil, "k8sPrometheusAdapter is deprecated")
	note(v.late(e), !slices.Contains([]string{"", "None", "Metadata", "Request", "RequestResponse"}, c.MetricsServer.Audit.Profile), "unknown audit profile")
	v.newKey(e, 20, c.MetricsServer.Verbosity != nil, "verbosity")

	v.newKey(e, 23, c.KubeStateMetrics.AdditionalResourceLabels != nil, "additionalResourceLabels")
	resources := sets.New("jobs", "cronjobs")
	for _, entry := range c.KubeStateMetrics.AdditionalResourceLabels {
		distinct := sets.New(entry.Labels...).Delete("").Len()
		note(&v.invalid, !resources.Has(entry.Resource) || distinct == 0 || distinct < len(entry.Labels), "invalid additionalResourceLabels")
		resources.Delete(entry.Resource)
	}
	c.NodeExporter.check(e, v)
}

func (c nodeExporterConfig) check(e *env, v *verdict) {
	broken := func(patterns []string) bool {
		return slices.ContainsFunc(patterns, func(p string) bool { _, err := regexp.Compile(p); return err != nil })
	}
	all := c.Collectors
	v.newKey(e, 22, all.Ethtool != nil, "ethtool")
	v.newKey(e, 23, cmp.Or(all.DmMultipath, all.NvmeSubsystem, all.Softirqs, all.Zoneinfo) != nil || all.Interrupts != nil, "in collectors")
	note(&v.invalid, all.Interrupts != nil && broken(all.Interrupts.Include), "invalid pattern of interrupts")
	note(v.late(e), all.Systemd.Enabled != nil && *all.Systemd.Enabled && broken(all.Systemd.Units), "invalid pattern of systemd units")
	note(&v.failing, (!all.Netdev.off() || !all.Netclass.off()) && broken(c.IgnoredNetworkDevices), "invalid pattern of network devices")
}

func (c userWorkloadConfig) check(e *env, v *verdict) {
	c.Prometheus.check(e, v)
	checkAlertmanagers(e, v, c.ThanosRuler.AdditionalAlertmanagerConfigs)
	for _, interval := range []string{c.Prometheus.ScrapeInterval, c.Prometheus.EvaluationInterval, c.ThanosRuler.EvaluationInterval} {
		d, err := prommodel.ParseDuration(cmp.Or(interval, "30s"))
		note(&v.invalid, e.since(18) && (err != nil || time.Duration(d) < 5*time.Second || time.Duration(d) > 5*time.Minute), "an interval is not from 5s to 5m")
	}
}

func (c prometheusConfig) check(e *env, v *verdict) {
	checkAlertmanagers(e, v, c.AdditionalAlertmanagerConfigs)
	reserved := sets.KeySet(c.ExternalLabels).HasAny("cluster", "prometheus", "prometheus_replica")
	note(&v.doubtful, reserved && e.since(19), "reserved external label")
	note(&v.invalid, reserved && e.since(20), "reserved external label")

	file := c.QueryLogFile
	if !e.since(23) {
		file = path.Clean(file)
	}
	dir := path.Dir(file)
	stream := file == "/dev/stdout" || file == "/dev/stderr" || file == "/dev/null"
	note(v.late(e), dir == "/" || dir == "/dev" && !stream || dir != "." && !path.IsAbs(dir), "invalid queryLogFile")

	for _, target := range c.RemoteWrite {
		v.newKey(e, 21, target.MetadataConfig.MaxSamplesPerSend != nil, "maxSamplesPerSend")
		v.newKey(e, 21, target.Sigv4.UseFIPSSTSEndpoint != nil, "useFIPSSTSEndpoint")
		v.newKey(e, 23, target.Sigv4.ExternalID != nil, "externalId")
		v.newKey(e, 23, target.MessageVersion != nil, "messageVersion")
		note(&v.invalid, e.since(23) && target.MessageVersion != nil && !slices.Contains([]string{"", "V1.0", "V2.0"}, *target.MessageVersion), "unknown messageVersion")
		for _, relabel := range target.WriteRelabelConfigs {
			note(&v.invalid, relabel.Modulus < 0 && !e.since(23), "negative modulus")
		}
	}
}

func checkAlertmanagers(e *env, v *verdict, list []additionalAlertmanager) {
	for _, a := range list {
		v1 := a.APIVersion == "v1" && !e.since(20)
		note(&v.doubtful, v1 && e.since(18), "Alertmanager API v1 is going away")
		note(&v.invalid, v1 && e.since(19), "Alertmanager API v1 is gone")
		for _, key := range []secretKey{a.BearerToken, a.TLSConfig.CA, a.TLSConfig.Cert, a.TLSConfig.Key} {
			note(&v.failing, key != nil && (key.Name == "" || key.Key == ""), "a Secret lacks its name or key")
		}
	}
}
