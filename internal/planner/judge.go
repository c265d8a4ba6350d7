package planner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
)

type findingKey struct {
	rule     string
	severity finding.Severity
	object   cluster.Ref
}

func keyOf(f finding.Finding) findingKey { return findingKey{f.Rule, f.Severity, f.Object} }

// finish assembles the Plan. Its findings are those of the way, and the audit of the cluster that it leads to.
func (b *builder) finish(after *cluster.Snapshot, accepted []string) (*Plan, error) {
	p := b.plan
	p.After = after
	b.checkConfigPoolMoves(after)
	b.checkDeletionMarks()
	b.checkSettled()
	if b.err != nil {
		return nil, b.err
	}

	options := audit.Options{Layout: p.Layout}
	before := map[findingKey]string{}
	for _, f := range audit.Run(b.s, options).Findings {
		before[keyOf(f)] = f.Message
	}
	// An error is the same one whatever its words. A warning about the whole cluster may be about something else now.
	existing := func(f finding.Finding) bool {
		message, ok := before[keyOf(f)]
		return ok && (f.Severity == finding.Error || message == f.Message)
	}
	seen := map[findingKey]bool{}
	for _, d := range b.drafts {
		if d.deferred {
			p.Deferred = append(p.Deferred, d.Steps...)
		} else if len(d.Steps) > 0 || d.Gate.State != Passed || d.Gate.Message != "" {
			p.Phases = append(p.Phases, d.Phase)
		}
		for _, f := range d.findings {
			if !seen[keyOf(f)] {
				seen[keyOf(f)] = true
				p.Findings = append(p.Findings, d.judge(f, existing(f), accepted))
			}
		}
	}

	report := audit.Run(after, options)
	for _, f := range report.Findings {
		// With no pool to go to, it is no news that components are not on one.
		trivial := len(p.Pools) == 0 && (f.Rule == audit.ComponentOffInfra.Name || f.Rule == audit.TooFewInfraNodes.Name)
		if !seen[keyOf(f)] && !trivial {
			old := existing(f)
			if old && f.Severity == finding.Error {
				if how := b.worsening(f, after); how != "" {
					f.Message, old = f.Message+" The plan makes this worse: "+how+".", false
				}
			}
			blocks := f.Severity == finding.Error && (!old || b.concerns[f.Object]) && !b.foreseen(f)
			p.Findings = append(p.Findings, Finding{Finding: f, Blocks: blocks, Existing: old})
		}
	}
	p.Findings = withoutEchoes(p.Findings)
	slices.SortStableFunc(p.Findings, func(a, b Finding) int { return finding.Compare(a.Finding, b.Finding) })
	for _, u := range report.Unchecked {
		b.unchecked(finding.Rule{Name: u.Rule}, u.Reason)
	}
	slices.SortStableFunc(p.Unchecked, func(a, b finding.Unchecked) int { return cmp.Compare(a.Rule, b.Rule) })
	return p, nil
}

// judge decides whether a finding of this phase blocks. An error does even if its phase is deferred, since nobody wants
// machines that the components will not fit on; a risk does only if the run reaches it.
func (d *draft) judge(f finding.Finding, existing bool, accepted []string) Finding {
	judged := Finding{Finding: f, Existing: existing}
	judged.Risk = slices.ContainsFunc(Rules(), func(r finding.Rule) bool { return r.Risk && r.Name == f.Rule })
	if !judged.Risk {
		judged.Blocks = f.Severity == finding.Error && !d.optional
		return judged
	}
	judged.Accepted = slices.ContainsFunc(accepted, func(entry string) bool {
		rule, name, narrowed := strings.Cut(entry, ":")
		return rule == f.Rule && (!narrowed || name == f.Object.Name || name == f.Object.Path())
	})
	judged.Blocks = !judged.Accepted && !d.deferred
	return judged
}

// foreseen reports whether an error is just what the layout asks for.
func (b *builder) foreseen(f finding.Finding) bool {
	return f.Rule == audit.AppOnInfra.Name && b.plan.Layout.Isolation == v1alpha1.IsolationNone
}

// withoutEchoes drops the workloads that have nowhere to go, when one finding says that nothing has.
func withoutEchoes(findings []Finding) []Finding {
	isEcho := func(f Finding) bool { return f.Rule == audit.NoWorkersLeft.Name && f.Object.Namespace != "" }
	if slices.ContainsFunc(findings, func(f Finding) bool { return f.Rule == audit.NoWorkersLeft.Name && f.Blocks && !isEcho(f) }) {
		return slices.DeleteFunc(findings, isEcho)
	}
	return findings
}
