package pool

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// KubeletCopyName names the KubeletConfig that oc-infra creates to give its MachineConfigPool the workers' settings.
const KubeletCopyName = "oc-infra-" + ConfigPoolName

// ConfigPoolLabel returns the label by which a KubeletConfig conventionally selects the named MachineConfigPool.
func ConfigPoolLabel(name string) string { return "pools.operator." + machineConfigPrefix + name }

// KubeletCopy returns the KubeletConfig that oc-infra created, or nil. The Snapshot must come from WithoutCopiedMetadata.
func KubeletCopy(s *cluster.Snapshot) *mcfgv1.KubeletConfig {
	if config := cluster.Get[*mcfgv1.KubeletConfig](s, cluster.KubeletConfigs, "", KubeletCopyName); config != nil && IsCreated(config) {
		return config
	}
	return nil
}

// KubeletConfigOf returns the KubeletConfig that decides a MachineConfigPool's kubelet.conf, or nil. The Machine Config Operator
// generates a MachineConfig with the whole file from each KubeletConfig that selects the pool. The MachineConfig with the
// highest suffix overwrites the file of the earlier ones.
func KubeletConfigOf(s *cluster.Snapshot, mcp *mcfgv1.MachineConfigPool) *mcfgv1.KubeletConfig {
	var last *mcfgv1.KubeletConfig
	lastSuffix := 0
	for _, config := range cluster.List[*mcfgv1.KubeletConfig](s, cluster.KubeletConfigs) {
		if !SelectorMatches(config.Spec.MachineConfigPoolSelector, mcp.Labels) || config.DeletionTimestamp != nil {
			continue
		}
		name, suffix := generatedMachineConfig(config, mcp)
		if name == "" {
			if WhyKubeletConfigFailed(config) != "" {
				continue
			}
			suffix = math.MaxInt // The MachineConfig that is yet to be generated will get the highest suffix.
		}
		if last == nil || cmp.Or(cmp.Compare(suffix, lastSuffix), config.CreationTimestamp.Compare(last.CreationTimestamp.Time)) >= 0 {
			last, lastSuffix = config, suffix
		}
	}
	return last
}

// generatedMachineConfig returns the MachineConfig 99-POOL-generated-kubelet[-SUFFIX] that was generated from a KubeletConfig, or "".
// The Machine Config Operator adds that name to the KubeletConfig's finalizers.
func generatedMachineConfig(config *mcfgv1.KubeletConfig, mcp *mcfgv1.MachineConfigPool) (name string, suffix int) {
	for _, finalizer := range config.Finalizers {
		if rest, ok := strings.CutPrefix(finalizer, "99-"+mcp.Name+"-generated-kubelet"); ok {
			if n, _ := strconv.Atoi(strings.TrimPrefix(rest, "-")); n >= suffix { // The first MachineConfig has no suffix, which counts as 0.
				name, suffix = finalizer, n
			}
		}
	}
	return name, suffix
}

// KubeletRendered reports whether a MachineConfigPool's rendered configuration includes a KubeletConfig.
func KubeletRendered(config *mcfgv1.KubeletConfig, mcp *mcfgv1.MachineConfigPool) bool {
	name, _ := generatedMachineConfig(config, mcp)
	return name != "" && config.Status.ObservedGeneration >= config.Generation && WhyKubeletConfigFailed(config) == "" &&
		slices.ContainsFunc(mcp.Spec.Configuration.Source, func(source corev1.ObjectReference) bool { return source.Name == name })
}

// WhyKubeletConfigFailed returns why the Machine Config Operator has refused a KubeletConfig, or "". The operator appends a condition
// for each attempt, so only the last one counts.
func WhyKubeletConfigFailed(config *mcfgv1.KubeletConfig) string {
	conditions := config.Status.Conditions
	if len(conditions) == 0 || config.Status.ObservedGeneration < config.Generation {
		return ""
	}
	last := conditions[len(conditions)-1]
	if last.Type == mcfgv1.KubeletConfigFailure || last.Status == corev1.ConditionFalse {
		return cmp.Or(last.Message, "it gives no reason")
	}
	return ""
}

// KubeletSettings returns the spec of a KubeletConfig without its selector. It returns nil for nil.
func KubeletSettings(config *mcfgv1.KubeletConfig) map[string]any {
	if config == nil {
		return nil
	}
	content, _ := cluster.ToMap(config) // The object was decoded from JSON.
	spec, _ := content["spec"].(map[string]any)
	delete(spec, "machineConfigPoolSelector")
	return spec
}

// SameKubeletSettings reports whether two KubeletConfigs, either of which may be nil, are known to have the same settings.
func SameKubeletSettings(a, b *mcfgv1.KubeletConfig) bool {
	return a == b || len(KubeletSettings(a)) > 0 && reflect.DeepEqual(KubeletSettings(a), KubeletSettings(b))
}
