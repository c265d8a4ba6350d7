package cli

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/fleet"
	"github.com/infranodes/oc-infra/internal/inspect"
	"github.com/infranodes/oc-infra/internal/report/htmlpage"
	"github.com/infranodes/oc-infra/internal/report/junit"
	"github.com/infranodes/oc-infra/internal/report/spreadsheet"
	"github.com/infranodes/oc-infra/internal/result"
)

// failNever is the value of --fail-on with which no finding fails the audit.
const failNever finding.Severity = "never"

type auditOptions struct {
	input
	fleetFlags
	failOn        finding.Severity
	targetVersion string
	output        format
}

func (a *app) auditCommand() *cobra.Command {
	o := auditOptions{failOn: finding.Error}
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Check the infra nodes for problems, and count subscriptions",
		Long: `Check every rule, and show for each node whether it needs a subscription and why. The audit
changes nothing, and also works on clusters that were set up by hand or with another tool. If a
rule needs objects that cannot be read, the rule is listed as not checked and does not pass.

The command exits with 1 if a finding is at least as severe as --fail-on, and with 2 if a cluster
could not be read.`,
		Example: `  # Audit the cluster that you are logged in to
  oc infra audit

  # Audit a must-gather, and write an HTML page
  oc infra audit --from must-gather.tar.gz -o html > audit.html

  # Check an upgrade in a pipeline
  oc infra audit --target-version 4.21 --fail-on warning -o junit > audit.xml

  # Audit every cluster in the kubeconfig, with a row for each node
  oc infra audit --all-contexts -o csv > nodes.csv`,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(a, cmd) },
	}
	failOn := enumFlag[finding.Severity]{&o.failOn, append(finding.Severities(), failNever)}
	failOn.add(cmd, "fail-on", "", "exit with 1 if a finding has at least this `SEVERITY`")
	cmd.Flags().StringVar(&o.targetVersion, "target-version", "", "also check for problems with an upgrade to `VERSION`, such as 4.21")
	completeWith(cmd, "target-version", nil)
	o.addLayoutFlag(cmd, exemptionsUsage)
	o.addFromFlag(cmd)
	o.addFleetFlags(a, cmd)
	o.addUsageFlags(cmd, componentsOnly)
	o.output.addFlag(cmd, formatHTML, formatJUnit, formatCSV, formatName)
	return cmd
}

func (o *auditOptions) run(a *app, cmd *cobra.Command) (err error) {
	var target *version.Version
	if o.targetVersion != "" {
		if target, err = version.ParseGeneric(o.targetVersion); err != nil || target.Major() < 4 {
			return usagef("--target-version must be an OpenShift release such as 4.21, not %q", o.targetVersion)
		}
	}
	if o.failOn == failNever {
		o.failOn = ""
	}
	if o.isFleet() {
		return o.runFleet(a, cmd, target)
	}
	c, err := a.read(cmd, o.input)
	if err != nil {
		return err
	}
	r := c.audit(target)
	r.Findings = a.suggest.findings(r.Findings)
	current, err := version.ParseGeneric(r.Cluster.Version)
	if err == nil && target != nil && target.LessThan(version.MajorMinor(current.Major(), current.Minor())) {
		return fmt.Errorf("--target-version %s is older than the cluster, which runs %s", target, current)
	}
	if err := printAudit(a, o, r, []result.Member{{Audit: r}}, a.stdout.Audit, htmlpage.Audit); err != nil {
		return err
	}
	return failIf(r.Fails(o.failOn))
}

func (st *clusterState) audit(target *version.Version) *result.Audit {
	r := inspect.Audit(st.snapshot, inspect.Options{Layout: st.givenLayout, TargetVersion: target})
	r.Findings = inspect.CheckApplyCommands(st.snapshot, st.givenLayout, r.Findings)
	return r
}

func (o *auditOptions) runFleet(a *app, cmd *cobra.Command, target *version.Version) error {
	if o.usage.url != "" {
		return usagef("--prometheus-url has the metrics of only one cluster, so it cannot be used for a fleet")
	}
	auditCluster := func(c anyCluster, suggest suggester) (*result.Audit, error) {
		r := c.audit(target)
		r.Findings = suggest.findings(r.Findings)
		return r, nil
	}
	sources, stopSpinner, err := fleetSources(a, cmd, &o.fleetFlags, o.input, auditCluster)
	if err != nil {
		return err
	}
	f := fleet.Audit(cmd.Context(), sources)
	stopSpinner()
	if err := cmd.Context().Err(); err != nil {
		return err
	}
	if err := printAudit(a, o, f, f.Clusters, a.stdout.Fleet, htmlpage.Fleet); err != nil {
		return err
	}
	var unreadable []string
	failed := false
	for _, m := range f.Clusters {
		if m.Error != "" {
			unreadable = append(unreadable, m.Source)
		}
		if m.Audit != nil && m.Fails(o.failOn) {
			failed = true
		}
	}
	return cmp.Or(unreadableClustersError(unreadable), failIf(failed))
}

// printAudit prints the audit of one cluster or of a fleet. JUnit and CSV treat both as a list of clusters.
func printAudit[T any](a *app, o *auditOptions, r T, clusters []result.Member, text func(T) error, html func(io.Writer, T) error) error {
	switch o.output {
	case formatHTML:
		return a.stdout.Document(func(w io.Writer) error { return html(w, r) })
	case formatJUnit:
		return a.stdout.Document(func(w io.Writer) error { return junit.Write(w, clusters, o.failOn) })
	case formatCSV:
		return a.stdout.Document(func(w io.Writer) error { return spreadsheet.Nodes(w, clusters) })
	}
	return printAs(a, o.output, r, text)
}
