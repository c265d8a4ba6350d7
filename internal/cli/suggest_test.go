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
