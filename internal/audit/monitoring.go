package audit

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/monitoringconfig"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// MonitoringConfigInvalid checks the two monitoring ConfigMaps as their operator does.
var MonitoringConfigInvalid = finding.Rule{
	Name: "monitoring-config-invalid", Severity: finding.Error,
	Summary: "The monitoring config does not parse, or has a key or value that this version refuses.",
	Explanation: "The monitoring operator ignored unknown and duplicate keys up to 4.16. In 4.17 they block upgrades, and from " +
		"4.18 the operator refuses the whole config and stops reconciling. Old guides to infra nodes leave such keys behind: " +
		"grafana, above all. A second YAML document, which the operator never reads, and a missing config.yaml key are errors too, " +
		"as is a value that the operator refuses or cannot build a component from.\n\n" +
		"It is a warning if a fault blocks upgrades or only the next minor version refuses it, and an info if both versions " +
		"ignore it. With --target-version, whatever stands in the way of that upgrade is an error.\n\n" +
		"Where the operator also reads ClusterMonitoring cluster, a block of the ConfigMap hides that object's whole stanza for the " +
		"same component, its storage included. That is a warning.",
}

func monitoringConfigInvalid(c *check) {
	for _, stack := range component.MonitoringStacks(c.Snapshot) {
		config := stack.Get(c.Snapshot)
		if config == nil {
			c.seesIn(stack.ConfigMap.Namespace, cluster.ConfigMaps)
		} else if text, ok := config.Data[component.MonitoringDataKey]; ok {
			c.reportFaults(cluster.RefOf(config), c.faults(stack.Scope, text))
		} else {
			c.reportNoKey(stack.Scope, config)
		}
	}
	c.reportHiddenStanzas()
}

func (c *check) reportHiddenStanzas() {
	hidden, unseen := component.HiddenStanzas(c.Snapshot)
	if unseen != "" {
		c.skip(unseen)
	}
	if len(hidden) == 0 {
		return
	}
	var pairs []string
	for _, h := range hidden {
		pairs = append(pairs, h.String())
	}
	config := component.MonitoringStacks(c.Snapshot)[0].Get(c.Snapshot)
	fix := lines("Keep each component's settings in one of the two objects, and remove its block or its stanza from the other:", ocOn("edit", cluster.RefOf(config)))
	if !slices.ContainsFunc(hidden, func(h component.HiddenStanza) bool { return !h.Ours }) {
		fix = c.byTool("oc-infra added these blocks. Revert them and apply again, which writes the placement in the stanzas:", "revert", "--only", "monitoring/platform")
	}
	c.reportAs(finding.Warning, component.ClusterMonitorings.Ref("", "cluster"),
		fmt.Sprintf("Some of its settings have no effect, because ConfigMap %s configures the same components: %s.", config.Name, phrase.List(pairs)), fix)
}

// excusedByGate reports whether a problem's feature gate is on, or may be. The rule is then listed as unchecked.
func (c *check) excusedByGate(p monitoringconfig.Problem) bool {
	if p.UnlessGate == "" {
		return false
	}
	enabled, known := component.PreviewEnabled(c.Snapshot, p.UnlessGate)
	if !known {
		c.skip("the monitoring config needs the feature gate " + p.UnlessGate + ", and it is not known whether that is on")
	}
	return enabled || !known
}

func (c *check) reportNoKey(scope monitoringconfig.Scope, config *corev1.ConfigMap) {
	const key = component.MonitoringDataKey
	ref := cluster.RefOf(config)
	switch {
	case len(config.Data) > 0:
		c.report(ref, fmt.Sprintf("It has %s but no %s, so none of its settings take effect.", phrase.Some(slices.Sorted(maps.Keys(config.Data))), key),
			lines("Put the settings under the key "+key+":", ocOn("edit", ref)))
	case scope == monitoringconfig.Platform:
		c.report(ref, "It has no "+key+", which the monitoring operator takes for an error.", ocPatch(ref, nested("", "data", key)))
	}
}

// fault is a problem, in the words of the version for which it matters most.
type fault struct {
	monitoringconfig.Problem
	severity finding.Severity
}

// reading is a version that will read the config, and how grave each of its reactions is.
type reading struct {
	version         *version.Version
	blocks, refuses finding.Severity
}

func (s *subject) readings() []reading {
	now, target := s.Version(), s.TargetVersion
	next := monitoringconfig.Next(now)
	if target == nil || target.LessThan(next) {
		return []reading{{now, finding.Warning, finding.Error}, {next, finding.Info, finding.Warning}}
	}
	readings := []reading{{now, finding.Error, finding.Error}, {next, finding.Info, finding.Error}, {target, finding.Warning, finding.Error}}
	// An upgrade passes through every minor version, and the last before the target is the strictest.
	if target.Minor() > 0 {
		if before := version.MajorMinor(target.Major(), target.Minor()-1); before.AtLeast(next) {
			readings = append(readings, reading{before, finding.Error, finding.Error})
		}
	}
	return readings
}

func (c *check) faults(scope monitoringconfig.Scope, text string) []fault {
	readings := []reading{{}}
	if c.seesVersion() {
		readings = c.readings()
	}
	var faults []fault
	for _, r := range readings {
		for _, p := range monitoringconfig.Check(scope, text, r.version) {
			f := fault{p, finding.Info}
			switch {
			case p.Cause == monitoringconfig.Syntax:
				f.severity = finding.Error
			case r.version == nil, p.Effect == monitoringconfig.Ignored && r.version != readings[0].version, c.excusedByGate(p):
				continue
			case p.Effect == monitoringconfig.Refused, p.Effect == monitoringconfig.Degrades:
				f.severity = r.refuses
			case p.Effect == monitoringconfig.BlocksUpgrade:
				f.severity = r.blocks
			}
			if i := slices.IndexFunc(faults, f.sameAs); i < 0 {
				faults = append(faults, f)
			} else if !faults[i].severity.AtLeast(f.severity) {
				faults[i] = f
			}
		}
	}
	return faults
}

func (f fault) sameAs(other fault) bool {
	return f.Line == other.Line && f.Cause == other.Cause && slices.Equal(f.Path, other.Path)
}

func (c *check) reportFaults(config cluster.Ref, faults []fault) {
	var worst finding.Severity
	var messages, fixes []string
	for _, severity := range finding.Severities() {
		for _, f := range filter.Where(faults, func(f fault) bool { return f.severity == severity }) {
			if worst == "" {
				worst = severity
			}
			messages = append(messages, capital(f.Message))
			fixes = append(fixes, fmt.Sprintf("Line %d: %s", f.Line, f.Fix))
		}
	}
	if len(faults) == 1 {
		fixes = []string{faults[0].Fix}
	}
	if len(faults) > 0 {
		c.reportAs(worst, config, joinSome(messages, ". ")+".", lines(joinSome(fixes, "\n"), ocOn("edit", config)))
	}
}
