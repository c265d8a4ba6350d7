package htmlpage

import (
	"context"
	"errors"
	"html"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/fleet"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/history"
	"github.com/infranodes/oc-infra/internal/inspect"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/result"
	"github.com/infranodes/oc-infra/internal/sampletest"
	"github.com/infranodes/oc-infra/internal/savings"
	"github.com/infranodes/oc-infra/internal/subscription"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func render[T any](t testing.TB, write func(io.Writer, T) error, value T) string {
	t.Helper()
	var page strings.Builder
	must(t, write(&page, value))
	return page.String()
}

func auditPage(t testing.TB, s *cluster.Snapshot) string {
	return render(t, Audit, inspect.Audit(s, inspect.Options{}))
}

func planPage(t testing.TB, p *plan.Plan) string {
	var page strings.Builder
	must(t, Plan(&page, inspect.Plan(p), overview.Summarize(p.After, &p.Layout)))
	return page.String()
}

// fleetPage has two sources for the cluster and one that cannot be read. The names of the sources start with the prefix.
func fleetPage(t testing.TB, s *cluster.Snapshot, prefix string) string {
	load := func(context.Context) (*result.Audit, error) { return inspect.Audit(s, inspect.Options{}), nil }
	fail := func(context.Context) (*result.Audit, error) {
		return nil, errors.New(prefix + "connection refused")
	}
	sources := []fleet.Source[*result.Audit]{{Name: prefix + "east", Read: load}, {Name: prefix + "again", Read: load}, {Name: prefix + "down", Read: fail}}
	return render(t, Fleet, fleet.Audit(t.Context(), sources))
}

// pagesWithText returns a page of each kind, with the text in every place that a cluster or a user can influence.
func pagesWithText(t testing.TB, text string) map[string]string {
	s := sampletest.WithMoreWorkers(sampletest.WithInfraLabel(sampletest.Cluster(t), sampletest.WorkerA), 2*maxCards)
	infra, worker := s.Node(sampletest.WorkerA).DeepCopy(), s.Node(sampletest.WorkerB).DeepCopy()
	infra.Labels[corev1.LabelTopologyZone], infra.Labels[corev1.LabelInstanceTypeStable] = text, text
	infra.Spec.Taints, worker.Name = []corev1.Taint{{Key: text}}, text
	pod := s.PodsOn(infra.Name)[0].DeepCopy()
	pod.Namespace, pod.Name, pod.OwnerReferences = "shop", text, nil
	s = sampletest.WithID(s, text).With(infra, worker, pod)
	s = sampletest.WithOrigin(s.Without(cluster.Infrastructures.Ref("", "cluster")), func(o *cluster.Origin) { o.Warnings = []string{text} })

	ref := cluster.RefOf(pod)
	p := &plan.Plan{
		Before: s, After: s, Notes: []string{text},
		Phases:    []plan.Phase{{Steps: []plan.Step{{Stage: plan.StageClear, Action: plan.Evict, Object: ref, Summary: text}}}},
		Forecast:  []forecast.Result{{Workload: ref, Pods: 1, Reasons: []forecast.Reason{{Message: text}}}},
		Findings:  []plan.Finding{{Finding: audit.AppOnInfra.On(ref, text, finding.Advice(text).Run("oc", text)), Blocks: true}},
		Unchecked: []finding.Unchecked{{Rule: audit.Undersized.Name, Reason: text}},
	}
	return map[string]string{"audit": auditPage(t, s), "fleet": fleetPage(t, s, text), "plan": planPage(t, p)}
}

var tags = regexp.MustCompile(`(?s)<head>.*</head>|<[^>]*>`)

// wantPhrases checks that the page's text has these phrases, in this order.
func wantPhrases(t *testing.T, page string, phrases ...string) {
	t.Helper()
	text := html.UnescapeString(strings.Join(strings.Fields(tags.ReplaceAllString(page, " ")), " "))
	for _, phrase := range phrases {
		_, rest, found := strings.Cut(text, phrase)
		if !found {
			t.Fatalf("%q is missing from: %.2000s", phrase, text)
		}
		text = rest
	}
}

func TestAuditPage(t *testing.T) {
	sample := sampletest.Cluster(t)
	labelled := sampletest.WithInfraLabel(sample, sampletest.WorkerA, sampletest.WorkerB)
	t.Run("applications on infra nodes", func(t *testing.T) {
		wantPhrases(t, auditPage(t, labelled), "1 Dec 2026, 09:00 UTC", "Action needed", "2 of 2 infra nodes are billable.", "Billable nodes 6 of 9",
			"Infra 2 nodes", "us-east-1a", "shop/storefront", "us-east-1c None", "Workers 4 nodes", "Control plane",
			"Findings error app-on-infra", "Components", "Subscriptions", "Core-pairs needed 6", subscription.Notice)
	})
	t.Run("no infra nodes", func(t *testing.T) {
		wantPhrases(t, auditPage(t, sample), "The cluster has no infra nodes.")
	})
	t.Run("unreadable pods do not pass", func(t *testing.T) {
		wantPhrases(t, auditPage(t, sampletest.WithForbidden(labelled, cluster.Pods)), "Not fully checked", "could not be shown to be exempt", "Core-pairs 4–6",
			"CPU and memory requests are not known", "Not checked", "listing pods is forbidden", "app-on-infra")
	})
	t.Run("an empty snapshot has no count", func(t *testing.T) {
		wantPhrases(t, auditPage(t, cluster.New(cluster.Origin{})), "Unnamed cluster", "Not fully checked", "Core-pairs unknown", "Nodes may be missing")
	})
}

func TestLargeClusterShowsEveryNodeAndDetailsOfUnhealthyOnes(t *testing.T) {
	s := sampletest.WithMoreWorkers(sampletest.Cluster(t), 491)
	down := s.Node("ip-10-1-2-90.ec2.internal").DeepCopy()
	down.Status.Conditions = nil
	page := auditPage(t, s.With(down))
	cards, tiles := strings.Count(page, `<article class="node`), strings.Count(page, `<svg class="tile`)
	if cards+tiles != 500 || cards > 2*maxCards {
		t.Errorf("%d cards and %d tiles", cards, tiles)
	}
	wantPhrases(t, page, "ip-10-1-2-90 .ec2.internal not Ready")
}

func TestFleetPage(t *testing.T) {
	wantPhrases(t, fleetPage(t, sampletest.Cluster(t), ""), "A fleet of 2 clusters", "Not fully checked", "lower bound", "Core-pairs at least 6", "Clusters that most need attention Cluster Verdict Why down Not read",
		"again Duplicate The same cluster as east", "down Not read connection refused", "Details for each cluster east", "Subscriptions")
}

func TestSavingsPage(t *testing.T) {
	r := savings.Of(sampletest.Cluster(t), savings.Options{})
	r.Balance = savings.Contract{Owned: new(5), Price: new(2500.0)}.Balance(r.Today, r.Best)
	span := history.Since(r.Cluster.CapturedAt, 90*24*time.Hour)
	r.History = history.Of(span, []history.Series{{Node: "<i>node", Status: "billable", Reason: "it runs <script>", Times: []time.Time{span.To}}})
	var one, many strings.Builder
	must(t, Savings(&one, r))
	must(t, FleetSavings(&many, savings.NewFleet([]savings.Member{{Source: "east", Report: r}, {Source: "down", Error: "refused"}}, savings.Contract{})))
	wantPhrases(t, one.String(), "You could save 2 of 6 core-pairs.", "Shortfall today 1", "oc adm drain", "There is no data for 90 days")
	wantPhrases(t, many.String(), "A fleet of 2 clusters", "Needed today at least 6", "down Not read refused", "oc adm drain")
	if page := one.String() + many.String(); strings.Contains(page, "<script") || strings.Contains(page, "<i>") {
		t.Error("a label of a metric became markup")
	}
}

func TestPlanPage(t *testing.T) {
	s := sampletest.Cluster(t)
	p, err := planner.Make(s, planner.Options{})
	must(t, err)
	page := planPage(t, p)
	wantPhrases(t, page, "Ready to apply", "New nodes 3", "Nodes after the plan", "Infra 3 nodes", "new exempt",
		"Steps", "create MachineSet", "Config.imageregistry cluster for registry", "Forecast", "openshift-ingress/router-default 2 of 2", "Before After", "Exempt nodes 3 6", subscription.Notice)
	if n := strings.Count(page, `class="node new"`); n != 3 {
		t.Errorf("%d nodes are marked new", n)
	}

	p.Forecast = []forecast.Result{{Pods: 2, Placed: 2}, {Pods: 3, Placed: 3, Uncertain: true}}
	wantPhrases(t, planPage(t, p), "A pod may stay Pending", "Pods that will schedule 2–5 of 5", "3 of 3, uncertain")
	p.Unchecked = nil
	if got := newPlanView(inspect.Plan(p), overview.Overview{}).Banner.Verdict; got.Style != warn {
		t.Errorf("the verdict on an uncertain forecast is %v", got)
	}

	p.Findings = append(p.Findings, plan.Finding{Finding: finding.Finding{Rule: "node-reboot", Severity: finding.Error}, Risk: true, Blocks: true})
	wantPhrases(t, planPage(t, p), "Blocked 1 finding must be resolved", "What blocks the plan risk node-reboot", "blocks the plan")
	wantPhrases(t, planPage(t, &plan.Plan{Before: s, After: s}), "Nothing to change")
}

func TestNamesAreEscaped(t *testing.T) {
	for name, page := range pagesWithText(t, "<marquee>") {
		if strings.Contains(page, "<marquee") || !strings.Contains(page, "&lt;marquee&gt;") {
			t.Errorf("the %s page does not escape a name", name)
		}
	}
}

func BenchmarkAuditPageOf500Nodes(b *testing.B) {
	a := inspect.Audit(sampletest.WithMoreWorkers(sampletest.Cluster(b), 491), inspect.Options{})
	for b.Loop() {
		b.ReportMetric(float64(len(render(b, Audit, a))), "bytes/page")
	}
}

func TestTheBannerNeverSaysExemptWhileALabelledNodeIsBillable(t *testing.T) {
	s := sampletest.Cluster(t)
	p, err := planner.Make(s, planner.Options{})
	must(t, err)
	storage := s.Node(sampletest.WorkerA).DeepCopy()
	storage.Labels[cluster.InfraRole], storage.Labels[cluster.StorageLabel] = "", ""
	wantPhrases(t, auditPage(t, p.After), "The 3 infra nodes are exempt")
	wantPhrases(t, auditPage(t, p.After.With(storage)), "1 of 4 infra nodes is billable")
}

func TestEveryLinkHasOneTarget(t *testing.T) {
	for name, page := range pagesWithText(t, "name") {
		links := regexp.MustCompile(`href="#([^"]+)"`).FindAllStringSubmatch(page, -1)
		for _, link := range links {
			if n := strings.Count(page, ` id="`+link[1]+`"`); n != 1 {
				t.Errorf("on the %s page, %s has %d targets", name, link[1], n)
			}
		}
		if !regexp.MustCompile(`href="#[^"]*node-\d`).MatchString(page) || !strings.Contains(page, `rule-app-on-infra"`) {
			t.Errorf("no finding on the %s page links to a node and to its rule", name)
		}
	}
}

func TestAResizeIsNotAnOutage(t *testing.T) {
	p, err := planner.Make(sampletest.Cluster(t), planner.Options{})
	must(t, err)
	router := cluster.Deployments.Ref("openshift-ingress", "router-default")
	p.Phases = []plan.Phase{{PhaseID: plan.PhaseID{Task: plan.AddReplacement}}, {PhaseID: plan.PhaseID{Task: plan.AddReplacement}},
		{Steps: []plan.Step{{Action: plan.Evict, Workload: router}, {Action: plan.Evict, Workload: router}}}}
	wantPhrases(t, planPage(t, p), "What users will notice", "nodes restart 2 nodes are replaced, one at a time.", "router/default restart Its pods restart")
}
