package inspect

import (
	"slices"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	planrule "github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/planner"
)

// CheckApplyCommands plans each oc infra apply command that the findings of an audit offer. If the plan would not resolve
// the finding by itself, the fix becomes a manual one that says why. The layout is the one that the user gave, or nil.
func CheckApplyCommands(s *cluster.Snapshot, layout *v1alpha1.InfraLayoutSpec, findings []finding.Finding) []finding.Finding {
	var commands [][]string
	for _, f := range findings {
		commands = append(commands, lists.Map(lists.Filter(f.Fix, isApply), applyArgs)...)
	}
	outcomes := planAll(commands, func(args []string) outcome { return outcomeOf(planner.Make(s, applyOptions(layout, args))) })
	return lists.Map(findings, func(f finding.Finding) finding.Finding {
		return f.WithFix(lists.FlatMap(f.Fix, func(a finding.Alternative) []finding.Alternative {
			if !isApply(a) {
				return finding.Fix{a}
			}
			args := applyArgs(a)
			obstacle := outcomes[commandKey(args)].whyNotAFixFor(f)
			if obstacle == "" {
				return finding.Fix{a}
			}
			return finding.Advice(a.Summary + " " + obstacle + " Read the plan first:").Run(append([]string{"oc", "infra", "plan"}, args...)...)
		}))
	})
}

func isApply(a finding.Alternative) bool {
	return len(a.Command) >= 3 && slices.Equal(a.Command[:3], []string{"oc", "infra", "apply"})
}

func applyArgs(a finding.Alternative) []string { return a.Command[3:] }

// applyOptions converts the flags that the audit's rules pass to oc infra apply.
func applyOptions(layout *v1alpha1.InfraLayoutSpec, args []string) planner.Options {
	o := planner.Options{Layout: layout}
	for flag := range slices.Chunk(args, 2) {
		switch flag[0] {
		case "--only":
			o.Only = append(o.Only, flag[1])
		case "--until":
			o.Until = plan.Stage(flag[1])
		}
	}
	return o
}

// planObstacle says why a person must look at a plan before it is applied, or returns "".
func planObstacle(p *plan.Plan, err error) string {
	if err != nil {
		return "No plan can be made: " + phrase.EndSentence(err.Error())
	}
	if p.Blocked() {
		rules := lists.AppendUnique(nil, lists.Map(p.Blockers(), func(f plan.Finding) string { return f.Rule })...)
		return "The plan is blocked by " + phrase.List(rules) + "."
	}
	if len(p.Removes) > 0 {
		return "The plan also removes " + phrase.Count(len(p.Removes), "machine") + "."
	}
	steps := p.Steps()
	for _, f := range p.Findings {
		if losesData(f, steps) {
			return "The plan loses data, as its finding " + f.Rule + " explains."
		}
	}
	return ""
}

// dataLossRules report data that a component or an application loses, or may lose.
var dataLossRules = []finding.Rule{
	planrule.MonitoringHistoryLost, planrule.MonitoringVolumeRecreated, planrule.RegistryDataLoss, planrule.PodDataLoss,
	planrule.EmptyDirDiscarded,
}

func isDataLoss(f plan.Finding) bool {
	return slices.ContainsFunc(dataLossRules, func(r finding.Rule) bool { return r.Name == f.Rule })
}

// losesData reports whether a finding says that these steps lose data. The finding alone does not tell, because a plan also has
// the findings of the steps that --only and --until defer.
func losesData(f plan.Finding, steps []plan.Step) bool {
	return isDataLoss(f) && slices.ContainsFunc(steps, func(step plan.Step) bool { return step.Object.Namespace == f.Object.Namespace })
}
