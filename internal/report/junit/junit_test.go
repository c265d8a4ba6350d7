package junit

import (
	"bytes"
	"encoding/xml"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/inspect"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/result"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func example() *result.Audit {
	a := &result.Audit{Rules: slices.DeleteFunc(audit.Rules(), func(r finding.Rule) bool { return audit.NeedsTargetVersion(r.Name) })}
	a.Cluster = overview.Identity{ID: "id-1", Name: "east", Version: "4.20.1", Platform: "AWS", CapturedAt: time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)}
	a.Findings = []finding.Finding{
		audit.AppOnInfra.On(cluster.Deployments.Ref("shop", "cart"), "It runs on an infra node.", finding.Advice("oc delete pod -n shop cart-1")),
		audit.SingleZone.On(cluster.Nodes.Ref("", "a"), "All are in one zone.", finding.Advice("")),
	}
	a.Unchecked = []finding.Unchecked{{Rule: audit.AppOnInfra.Name, Reason: "pods are unseen"}, {Rule: audit.Undersized.Name, Reason: "pods are unseen"}}
	return a
}

func parsed(t *testing.T, a *result.Audit, threshold finding.Severity) document {
	t.Helper()
	var out bytes.Buffer
	must(t, Write(&out, []result.Member{{Audit: a}}, threshold))
	var doc document
	must(t, xml.Unmarshal(out.Bytes(), &doc))
	return doc
}

func TestFleet(t *testing.T) {
	var out bytes.Buffer
	must(t, Write(&out, []result.Member{
		{Source: "east", Audit: example()}, {Source: "again", SameAs: "east"}, {Source: "down", Error: "connection refused"},
	}, finding.Error))
	const golden = "testdata/fleet.xml"
	if *update {
		must(t, os.WriteFile(golden, out.Bytes(), 0o644))
	}
	want, err := os.ReadFile(golden)
	must(t, err)
	if diff := cmp.Diff(string(want), out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestFailuresFollowTheThreshold(t *testing.T) {
	for threshold, want := range map[finding.Severity][2]int{"": {0, 2}, finding.Error: {1, 1}, finding.Warning: {2, 1}} {
		if doc := parsed(t, example(), threshold); [2]int{doc.Failures, doc.Skipped} != want {
			t.Errorf("%q: %d fail and %d are skipped, want %v", threshold, doc.Failures, doc.Skipped, want)
		}
	}
}

func TestUpgradeRuleAppearsOnlyWhenItRan(t *testing.T) {
	for target, want := range map[string]bool{"": false, "4.21": true} {
		parsedTarget, _ := version.ParseGeneric(target)
		a := inspect.Audit(cluster.New(cluster.Origin{}), inspect.Options{TargetVersion: parsedTarget})
		cases := parsed(t, a, finding.Error).Suites[0].Cases
		if got := slices.ContainsFunc(cases, func(c testCase) bool { return c.Name == audit.DrainBlocked.Name }); got != want {
			t.Errorf("with the target %q, its presence is %t", target, got)
		}
	}
}

func TestMarkupStaysText(t *testing.T) {
	const markup = `"]]></failure><x a='&amp;'>`
	a := example()
	a.Cluster.Name, a.Findings[0].Message = markup, markup+"\x00\xff"
	s := parsed(t, a, finding.Error).Suites[0]
	if s.Name != markup || !strings.Contains(s.Cases[0].Failure.Text, markup) {
		t.Errorf("got the suite %q, with %q", s.Name, s.Cases[0].Failure.Text)
	}
}
