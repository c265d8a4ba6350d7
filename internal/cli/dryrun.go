package cli

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/internal/apply"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/report"
)

// dryRun is the value of --dry-run. Its zero value means a real run.
type dryRun string

const (
	dryRunClient dryRun = "client"
	dryRunServer dryRun = "server"
)

func (d *dryRun) addFlag(cmd *cobra.Command) {
	cmd.Flags().Var(d, "dry-run", "change nothing; with the `MODE` client only show the plan, and with server also check each "+
		"permission and have the API server validate each write")
	cmd.Flags().Lookup("dry-run").NoOptDefVal = string(dryRunClient)
	completeWith(cmd, "dry-run", []string{"none", string(dryRunClient), string(dryRunServer)})
}

func (d *dryRun) String() string { return cmp.Or(string(*d), "none") }

func (*dryRun) Type() string { return "string" }

// Set takes oc's values, and also true and false, which scripts may pass.
func (d *dryRun) Set(word string) error {
	isTrue, err := strconv.ParseBool(word)
	isFalse := err == nil && !isTrue
	switch {
	case isTrue || strings.EqualFold(word, string(dryRunClient)):
		*d = dryRunClient
	case strings.EqualFold(word, string(dryRunServer)):
		*d = dryRunServer
	case isFalse || strings.EqualFold(word, "none"):
		*d = ""
	default:
		return errors.New("must be one of none, client, server")
	}
	return nil
}

// dryRunOnClient prints the plan, for --dry-run=client.
func (r *run) dryRunOnClient(in input) (err error) {
	if r.state, err = r.readOpenShift4(r.cmd, in); err != nil {
		return err
	}
	p, err := r.firstPlan()
	if isNotCovered(err) {
		printError(r.app, err)
		return errFailed
	}
	if err != nil {
		return err
	}
	view := r.view
	view.Diff = r.diff
	if p.Blocked() {
		view.Hints = blockedHints(p, r.commandLine(r.cmd, r.cmd.Name()))
	} else if p.Next() != nil {
		view.Hints = []report.Hint{r.realRunHint()}
	}
	shown := r.inspectPlan(p)
	shown.Digest = r.planDigest
	return cmp.Or(r.printPlan(shown, r.output, view), failIf(p.Blocked()))
}

// realRunHint returns this command line without the flags that make it a dry run.
func (r *run) realRunHint() report.Hint {
	drop := []string{"dry-run", "from", "diff"}
	if until := r.cmd.Flags().Lookup("until"); until != nil && until.Value.String() == string(plan.StageCheck) {
		drop = append(drop, "until")
	}
	return report.Hint{Text: "To apply this plan:", Command: r.commandLine(r.cmd, r.cmd.Name(), drop...)}
}

// dryRunOnServer has the API server check the plan that showFirstPlan returned, for --dry-run=server.
func (r *run) dryRunOnServer(p *plan.Plan) error {
	record, err := apply.DryRun(r.cmd.Context(), r.state.config, r.state.management.restConfig(), p)
	if err != nil {
		return err
	}
	record.PlanDigest = r.planDigest
	record = r.suggest.record(record)
	err = r.textOutput().Rehearsal(record, r.realRunHint())
	if r.output != formatText {
		err = errors.Join(err, r.encode(r.output, record))
	}
	return cmp.Or(err, failIf(record.Failure != nil))
}
