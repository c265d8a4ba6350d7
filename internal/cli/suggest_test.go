package cli

import (
	"errors"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

func TestSuggestedCommandsHaveTheFlagsOfTheRun(t *testing.T) {
	apply := finding.Resolve("Move it.", finding.Command("oc", "infra", "apply", "--only", "registry"))
	uncordon := finding.Resolve("Uncordon it.", finding.Command("oc", "adm", "uncordon", "a"))
	for _, tc := range []struct {
		run  string
		fix  finding.Fix
		want string
	}{
		{"audit --kubeconfig k --as bob --token secret -n shop -f l.yaml -o json", uncordon, "oc adm uncordon a --kubeconfig k --as bob"},
		{"audit --server https://bob:secret@example.com", uncordon, "oc adm uncordon a --server https://bob:PASSWORD@example.com"},
		{"audit --from dump -f l.yaml --fail-on warning", apply, "oc infra apply --only registry -f l.yaml"},
		{"apply --nodes a,b --only router --yes --context c", apply, "oc infra apply --only registry --nodes a,b --yes --context c"},
		{"apply --yes=false", apply, "oc infra apply --only registry"},
		{"apply --yes -f l.yaml", uncordon, "oc adm uncordon a"},
		{"audit -f -", apply, ""},
		{"apply --plan change.json", apply, ""},
	} {
		cmd, args, err := newApp("oc-infra", genericiooptions.NewTestIOStreamsDiscard()).rootCommand().Find(strings.Fields(tc.run))
		if err = errors.Join(err, cmd.ParseFlags(args)); err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(newSuggester(cmd).fix(tc.fix)[0].Command, " "); got != tc.want {
			t.Errorf("%s: got %q, want %q", tc.run, got, tc.want)
		}
	}
}

func TestAFailedRunSuggestsCompleteCommands(t *testing.T) {
	fix := finding.Command("oc", "get", "pdb")
	record := &runrecord.Record{Failure: &runrecord.Failure{Next: fix, Blockers: []plan.Finding{{Finding: finding.Rule{}.On(cluster.Ref{}, "", fix)}}}}
	got := suggester{}.inContext("east").record(record).Failure
	if want := "oc get pdb --context east"; got.Next.String() != want || got.Blockers[0].Fixes[0].Summary != want {
		t.Errorf("got %+v, want %q in the advice and in the blocker", got, want)
	}
}

func TestErrorsSuggestCompleteCommands(t *testing.T) {
	streams, _, _, stderr := genericiooptions.NewTestIOStreams()
	a := newApp("oc-infra", streams)
	cmd, args, err := a.rootCommand().Find(strings.Fields("apply --context east --token secret -f l.yaml"))
	if err = errors.Join(err, cmd.ParseFlags(args), a.useFlags(cmd, nil)); err != nil {
		t.Fatal(err)
	}
	const message = "`spec.pools` changed:\nrun `oc get nodes`, and then `oc infra plan --out`"
	const want = "`spec.pools` changed: run `oc get nodes --context east`, and then `oc infra plan -f l.yaml --context east --out`"
	a.exit(cmd, errors.New(message))
	record := a.suggest.record(&runrecord.Record{Failure: &runrecord.Failure{Cause: message}})
	for _, got := range []string{strings.TrimPrefix(stderr.String(), "error: "), record.Failure.Cause} {
		if got = strings.Join(strings.Fields(got), " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestACommandLineHasOnlyTheFlagsOfItsCommand(t *testing.T) {
	a := newApp("oc-infra", genericiooptions.NewTestIOStreamsDiscard())
	cmd, args, err := a.rootCommand().Find(strings.Fields("render --revert --out dir --usage-window 0 --accept risk --context east"))
	if err = errors.Join(err, cmd.ParseFlags(args)); err != nil {
		t.Fatal(err)
	}
	if got, want := strings.Join(a.commandLine(cmd, "revert"), " "), "oc infra revert --accept risk --context east"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
