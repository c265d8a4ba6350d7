package cli

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/rest"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/report"
	"github.com/infranodes/oc-infra/internal/source/dump"
)

func ask(ctx context.Context, answer io.Reader) error {
	r := run{
		app: newApp("oc-infra", genericiooptions.IOStreams{In: answer, Out: io.Discard, ErrOut: io.Discard}),
		cmd: &cobra.Command{}, state: &clusterState{config: &rest.Config{}},
	}
	r.cmd.SetContext(ctx)
	return r.confirm(&plan.Plan{})
}

func TestOnlyYesConfirms(t *testing.T) {
	for answer, want := range map[string]error{"y\n": nil, "YES\r\n": nil, "\n": errFailed, "n\n": errFailed, "yesterday\n": errFailed, "y": errFailed, "": errFailed} {
		if err := ask(t.Context(), strings.NewReader(answer)); !errors.Is(err, want) {
			t.Errorf("%q gives %v, want %v", answer, err, want)
		}
	}
}

func TestInterruptAtThePrompt(t *testing.T) {
	stdin, keyboard := io.Pipe()
	defer keyboard.Close()
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	if err := ask(ctx, stdin); !errors.Is(err, errFailed) {
		t.Errorf("got %v, want %v", err, errFailed)
	}
}

func TestConfirmationCoversOnlyWhatWasShown(t *testing.T) {
	s, err := dump.Read(t.Context(), []string{"../../examples/cluster"}, audit.Kinds(clusterState{}.layout))
	if err != nil {
		t.Fatal(err)
	}
	// The user is shown a plan without the DNS object, which appears while they read the plan.
	dns := cluster.Ref{APIVersion: "operator.openshift.io/v1", Kind: "DNS", Name: "default"}
	shown, err := planner.Make(s.Without(dns), planner.Options{})
	if err != nil {
		t.Fatal(err)
	}
	// A blocked plan, such as that of a run that resumes a stuck router, limits the run too.
	shown.Findings = append(shown.Findings, plan.Finding{Blocks: true})
	r := run{planner: func(s *cluster.Snapshot) (*plan.Plan, error) { return planner.Make(s, planner.Options{}) }}
	planner := r.plannerLimitedTo(shown)
	if _, err := planner(shown.Before); err != nil {
		t.Errorf("the same cluster is refused: %v", err)
	}
	if _, err := planner(s); err == nil || !strings.Contains(err.Error(), "DNS default") {
		t.Errorf("got %v, want a refusal that names the DNS", err)
	}
}

func TestNoRunRemovesAMachineThatWasNotShown(t *testing.T) {
	s := cluster.New(cluster.Origin{})
	more := &plan.Plan{Before: s, Removes: []plan.Removal{{Object: cluster.Machines.Ref(cluster.MachineNamespace, "a")}}}
	for _, r := range []run{{}, {view: report.PlanOptions{Revert: true}}, {runFlags: runFlags{yes: true}}, {runFlags: runFlags{yes: true}, view: report.PlanOptions{Revert: true}}} {
		r.planner = func(*cluster.Snapshot) (*plan.Plan, error) { return more, nil }
		if _, err := r.plannerLimitedTo(&plan.Plan{Before: s})(s); err == nil || !strings.Contains(err.Error(), "does not remove Machine") {
			t.Errorf("yes: %t, revert: %t: got %v, want a refusal", r.yes, r.view.Revert, err)
		}
		if _, err := r.plannerLimitedTo(more)(s); err != nil {
			t.Errorf("yes: %t, revert: %t: %v", r.yes, r.view.Revert, err)
		}
	}
}
