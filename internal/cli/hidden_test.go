package cli_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/cluster/clustertest"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/layout"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/source/dump"
)

// hiddenObjects is how many single objects of each case are hidden, besides those that have a finding.
const hiddenObjects = 8

// Each case is judged again with one kind, namespace or object hidden. A rule that then finds nothing on an object that
// it found before must be listed as not checked.
func TestWhatIsHiddenIsNeverAPass(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob(casesDir + "/*/*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, path := range paths {
		if !caseCommand.MatchString(read(t, path)) {
			continue
		}
		name := strings.TrimPrefix(filepath.ToSlash(path), casesDir+"/")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, kinds, judge := loadCase(t, caseArgs(t, name))
			whole := judge(s)
			// Several cases have only the sample cluster's own warning, and one of them is enough.
			if len(whole.findings) == 0 || strings.HasPrefix(name, "safety/credentials-") {
				return
			}
			for what, partial := range clustertest.PartialViews(s, kinds, whole.findings, hiddenObjects) {
				got := judge(partial)
				for _, f := range whole.findings {
					if !got.refused && !clustertest.StillReported(f, got.findings, got.unchecked) {
						t.Errorf("without %s: %s on %s is gone, and the rule is not listed as unchecked", what, f.Rule, f.Object)
					}
				}
				if whole.refused && !got.refused && len(got.unchecked) == 0 {
					t.Errorf("without %s: the blocked plan is Ready, and nothing is unchecked", what)
				}
			}
		})
	}
}

type judgement struct {
	findings  []finding.Finding
	unchecked []finding.Unchecked
	// refused says that there is no plan, or a blocked one.
	refused bool
}

// loadCase reads a case's input, and returns what its command decides as a function of the cluster.
func loadCase(t *testing.T, args []string) (*cluster.Snapshot, []cluster.Kind, func(*cluster.Snapshot) judgement) {
	t.Helper()
	flags := pflag.NewFlagSet(args[0], pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	from, file, target := flags.StringArray("from", nil, ""), flags.StringP("filename", "f", "", ""), flags.String("target-version", "", "")
	all, only, force := flags.Bool("all", false, ""), flags.StringSlice("only", nil, ""), flags.Bool("force", false, "")
	flags.Bool("dry-run", false, "")
	if err := flags.Parse(args[1:]); err != nil {
		t.Fatal(err)
	}
	var given *v1alpha1.InfraLayoutSpec
	var options audit.Options
	if *file != "" {
		l, err := layout.Read(strings.NewReader(read(t, *file)), *file)
		if err != nil {
			t.Fatal(err)
		}
		given, options.Layout = &l.Spec, l.Spec
	}
	if *target != "" {
		options.TargetVersion = version.MustParseGeneric(*target)
	}
	kinds := audit.Kinds(options.Layout)
	s, err := dump.Read(t.Context(), *from, kinds)
	if err != nil {
		t.Skipf("the input is refused: %v", err)
	}
	return s, kinds, func(s *cluster.Snapshot) judgement {
		var p *plan.Plan
		var err error
		switch args[0] {
		case "audit":
			report := audit.Run(s, options)
			return judgement{findings: report.Findings, unchecked: report.Unchecked}
		case "revert":
			p, err = planner.Revert(s, planner.RevertOptions{All: *all, Only: *only, Force: *force})
		default:
			p, err = planner.Make(s, planner.Options{Layout: given})
		}
		if err != nil {
			return judgement{refused: true}
		}
		j := judgement{unchecked: p.Unchecked, refused: p.Blocked()}
		for _, f := range p.Findings {
			j.findings = append(j.findings, f.Finding)
		}
		return j
	}
}
