package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/openshift3"
	planrule "github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/lab"
)

// A fixCase causes a finding whose first fix has a command.
type fixCase struct {
	rule string
	// object is a part of the name of the finding's object, and command is a part of the command that it should offer.
	object, command string
	// report is the command that prints the finding. The default is audit.
	report []string
	// cause and tidy may be nil. tidy removes what later cases must not see.
	cause, tidy func(*testing.T, *testCluster)
}

// findingsDocument is the part of a plan, an audit or a fleet audit that has the findings.
type findingsDocument struct {
	Findings []finding.Finding
	Clusters []findingsDocument
}

func TestEveryRuleThatOffersCommandsHasAFixCase(t *testing.T) {
	for _, rule := range slices.Concat(audit.Rules(), planrule.All(), openshift3.Rules()) {
		if hasCase := slices.ContainsFunc(fixCases, func(c fixCase) bool { return c.rule == rule.Name }); hasCase != rule.OffersCommands {
			t.Errorf("%s: OffersCommands is %t, but having a case in fixCases is %t", rule.Name, rule.OffersCommands, hasCase)
		}
	}
}

func TestFixesResolveTheirFindings(t *testing.T) {
	s := start(t, lab.Options{From: []string{sample}, Edit: fewerWorkloads})
	var steps []testStep
	for _, c := range fixCases {
		steps = append(steps, testStep{c.rule + " " + c.command, c.run})
	}
	s.runSteps(t, steps...)
}

func (c fixCase) run(t *testing.T, s *testCluster) {
	programs, err := lab.Programs(t.Context())
	must(t, err)
	bin := t.TempDir()
	must(t, os.Symlink(programs.OC, filepath.Join(bin, "oc")))

	if c.cause != nil {
		c.cause(t, s)
	}
	before := c.findings(t, s)
	i := slices.IndexFunc(before, c.matches)
	if i < 0 {
		t.Fatalf("got no finding on %q among %v", c.object, before)
	}
	first := before[i].Fixes[0]
	printed, _, _ := strings.Cut(strings.TrimPrefix(before[i].Fix.String(), first.Summary+"\n"), "\n")
	if !slices.Contains(first.Command, s.Kubeconfig) || !strings.Contains(printed, c.command) {
		t.Fatalf("got the fix %q with the command %q, want a command with %q and the kubeconfig", before[i].Fix, first.Command, c.command)
	}

	keyboard, terminal, err := pty.Open()
	must(t, err)
	defer func() { _, _ = keyboard.Close(), terminal.Close() }()
	_, err = keyboard.WriteString("y\n")
	must(t, err)
	p := prepare(t, "", "/bin/sh", "-c", printed)
	p.cmd.Env, p.cmd.Stdin = append(p.cmd.Env, "PATH="+bin+string(os.PathListSeparator)+pluginDir), terminal
	p.start(t).exits(t, 0)

	var after []finding.Finding
	eventually(t, "the finding is gone", func() bool {
		after = c.findings(t, s)
		return !slices.ContainsFunc(after, c.matches)
	})
	for _, f := range after {
		if f.Severity == finding.Error && !slices.ContainsFunc(before, func(old finding.Finding) bool { return finding.Compare(old, f) == 0 }) {
			t.Errorf("the command caused the error %s on %s: %s", f.Rule, f.Object, f.Message)
		}
	}
	if c.tidy != nil {
		c.tidy(t, s)
	}
}

func (c fixCase) matches(f finding.Finding) bool {
	return f.Rule == c.rule && strings.Contains(f.Object.String(), c.object)
}

// findings runs the case's report once the cluster has settled. Only the flag names the cluster.
func (c fixCase) findings(t *testing.T, s *testCluster) []finding.Finding {
	t.Helper()
	must(t, s.Settle(t.Context()))
	report := c.report
	if report == nil {
		report = []string{"audit"}
	}
	p := launch(t, "", slices.Concat(report, []string{"-o=json", "--kubeconfig", s.Kubeconfig})...)
	if code := p.wait(t); code > 1 {
		t.Fatalf("got exit code %d", code)
	}
	document := decode[findingsDocument](t, p)
	if len(document.Clusters) > 0 {
		return document.Clusters[0].Findings
	}
	return document.Findings
}
