package audit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/monitoringconfig"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// MonitoringConfigInvalid validates the two monitoring ConfigMaps in the same way as the monitoring operator.
var MonitoringConfigInvalid = finding.Rule{
	Name: "monitoring-config-invalid", Severity: finding.Error, OffersCommands: true,
	Summary: "The monitoring configuration cannot be parsed, or has a key or value that this OpenShift version rejects.",
	Explanation: "Up to OpenShift 4.16, the monitoring operator ignores unknown and duplicate keys. In 4.17 they block upgrades. From " +
		"4.18 the operator rejects the whole configuration and stops reconciling. Old guides to infra nodes leave such keys behind, " +
		"most often grafana. Other errors are a second YAML document, which the operator never reads, a missing config.yaml key, " +
		"and a value that the operator rejects or cannot build a component from.\n\n" +
		"The finding is a warning if the problem blocks upgrades, or if only the next minor version rejects it. It is informational " +
		"if both versions ignore the problem. With --target-version, anything that would stop that upgrade is an error.\n\n" +
		"Some clusters also have a ClusterMonitoring object. If the ConfigMap and that object both configure a component, the " +
		"operator ignores all of the object's settings for the component, including its storage. That is a warning.",
}

func checkMonitoringConfig(c *check) {
	const key = component.MonitoringDataKey
	for _, stack := range component.MonitoringStacks(c.Snapshot) {
		config := stack.Get(c.Snapshot)
		ref := cluster.ConfigMaps.Ref(stack.ConfigMap.Namespace, stack.ConfigMap.Name)
		if config == nil {
			c.requireIn(ref.Namespace, cluster.ConfigMaps)
			continue
		}
		switch text, hasKey := config.Data[key]; {
		case hasKey:
			reportConfigProblems(c, ref, configProblems(c, stack.Scope, text))
		case len(config.Data) > 0:
			c.report(ref, editFix(ref, "Put the settings under the key %s:", key), "The ConfigMap has %s but no %s, "+
				"so none of its settings take effect.", phrase.ShortList(slices.Sorted(maps.Keys(config.Data))), key)
		case stack.Scope == monitoringconfig.Platform:
			fix := resolveUnless(gitOpsObstacle(config), "Add an empty "+key+" to the ConfigMap.", ocPatch(ref, "", "data", key))
			c.report(ref, fix, "The ConfigMap has no %s, which the monitoring operator treats as an error.", key)
		}
	}
	checkOverriddenSettings(c)
}

// checkOverriddenSettings finds the settings of the ClusterMonitoring object that the ConfigMap overrides.
func checkOverriddenSettings(c *check) {
	overridden, unreadReason := component.HiddenStanzas(c.Snapshot)
	c.markUnchecked(unreadReason)
	if len(overridden) == 0 {
		return
	}
	platformStack := component.MonitoringStacks(c.Snapshot)[0]
	config := platformStack.Get(c.Snapshot)
	fix := editFix(cluster.RefOf(config), "Remove each component's settings from one of the two objects:")
	if every(overridden, func(h component.HiddenStanza) bool { return h.AddedByOCInfra }) {
		fix = c.offering.ocInfraFix("oc-infra added these settings to the ConfigMap. Revert them and apply again, which writes the "+
			"placement to the ClusterMonitoring object instead:", "revert", "--only", "monitoring/platform")
	}
	c.reportAs(finding.Warning, component.ClusterMonitorings.Ref("", "cluster"), fix,
		"Some ClusterMonitoring settings have no effect, because ConfigMap %s configures the same components: %s.",
		config.Name, phrase.List(lists.Map(overridden, component.HiddenStanza.String)))
}

// versionCheck is an OpenShift version that will read the configuration. It gives the severity of a problem that blocks
// upgrades in that version, and of a problem that the version rejects.
type versionCheck struct {
	version                 *version.Version
	blocksUpgrade, rejected finding.Severity
}

// versionChecks returns the versions to validate the configuration for, the current version first. The target may be nil.
func versionChecks(current, target *version.Version) []versionCheck {
	next := monitoringconfig.NextRelease(current)
	if target == nil || target.LessThan(next) {
		return []versionCheck{
			{version: current, blocksUpgrade: finding.Warning, rejected: finding.Error},
			{version: next, blocksUpgrade: finding.Info, rejected: finding.Warning},
		}
	}
	checks := []versionCheck{
		{version: current, blocksUpgrade: finding.Error, rejected: finding.Error},
		{version: next, blocksUpgrade: finding.Info, rejected: finding.Error},
		{version: target, blocksUpgrade: finding.Warning, rejected: finding.Error},
	}
	// An upgrade passes through every minor version, and the last one before the target is the strictest.
	if target.Minor() > 0 {
		if last := version.MajorMinor(target.Major(), target.Minor()-1); last.AtLeast(next) {
			checks = append(checks, versionCheck{version: last, blocksUpgrade: finding.Error, rejected: finding.Error})
		}
	}
	return checks
}

// configProblem is a problem in a monitoring ConfigMap, with the severity that a versionCheck gives it.
type configProblem struct {
	monitoringconfig.Problem
	severity finding.Severity
}

func (p configProblem) sameAs(other configProblem) bool {
	return p.Line == other.Line && p.Cause == other.Cause && slices.Equal(p.Path, other.Path)
}

// configProblems validates a configuration for each version. Of a problem that several versions have, it keeps the most severe.
func configProblems(c *check, scope monitoringconfig.Scope, text string) []configProblem {
	checks := []versionCheck{{}} // Without a version, only the syntax can be checked.
	if c.requireVersion() {
		checks = versionChecks(c.Version(), c.TargetVersion)
	}
	var problems []configProblem
	for _, v := range checks {
		for _, found := range monitoringconfig.Check(scope, text, v.version) {
			p := configProblem{Problem: found, severity: finding.Info}
			switch {
			case p.Cause == monitoringconfig.Syntax:
				p.severity = finding.Error
			case v.version == nil:
				continue
			case p.Effect == monitoringconfig.Ignored && v.version != checks[0].version:
				continue // A setting that only a later version ignores does no harm yet.
			case mayBeEnabled(c, p.UnlessGate):
				continue
			case p.Effect == monitoringconfig.Refused, p.Effect == monitoringconfig.Degrades:
				p.severity = v.rejected
			case p.Effect == monitoringconfig.BlocksUpgrade:
				p.severity = v.blocksUpgrade
			}
			if i := slices.IndexFunc(problems, p.sameAs); i < 0 {
				problems = append(problems, p)
			} else if !problems[i].severity.AtLeast(p.severity) {
				problems[i] = p
			}
		}
	}
	return problems
}

// mayBeEnabled reports whether a feature gate is on, or might be. If that is not known, the rule is marked as not checked.
func mayBeEnabled(c *check, featureGate string) bool {
	if featureGate == "" {
		return false
	}
	enabled, known := component.PreviewEnabled(c.Snapshot, featureGate)
	if !known {
		c.markUnchecked("the monitoring configuration needs the feature gate " + featureGate + ", and it is not known whether that is enabled")
	}
	return enabled || !known
}

// reportConfigProblems makes one finding of all the problems in a ConfigMap, the most severe first.
func reportConfigProblems(c *check, config cluster.Ref, problems []configProblem) {
	if len(problems) == 0 {
		return
	}
	slices.SortStableFunc(problems, func(a, b configProblem) int { return a.severity.Compare(b.severity) })
	messages := lists.Map(problems, func(p configProblem) string { return capitalize(p.Message) })
	fixes := []string{problems[0].Fix}
	if len(problems) > 1 {
		fixes = lists.Map(problems, func(p configProblem) string { return fmt.Sprintf("Line %d: %s", p.Line, p.Fix) })
	}
	fix := advise(strings.Join(shortenClauses(fixes), "\n"), finding.OC("edit", config))
	c.reportAs(problems[0].severity, config, fix, "%s.", strings.Join(shortenClauses(messages), ". "))
}
