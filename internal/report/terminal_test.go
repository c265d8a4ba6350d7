package report

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/explain"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/fleet"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

// hostile sets the window's title, clears the screen by a C1 code, rewinds the line and reverses the text.
const hostile = "\x1b]0;title\a\u009b2J\r\u202e\x7f"

func TestClusterTextStaysText(t *testing.T) {
	node, _ := cluster.Nodes.New().(*corev1.Node)
	node.Name, node.Labels = "node"+hostile, map[string]string{corev1.LabelTopologyZone: hostile, cluster.WorkerRole: ""}
	s := cluster.New(cluster.Origin{}, node)
	audit := fleet.AuditOf(s, fleet.Options{})
	audit.Cluster.Name = hostile
	record := &runrecord.Record{Failure: &runrecord.Failure{Name: hostile, Cause: hostile, Next: finding.Advice("oc get " + hostile), Rollback: hostile}}

	for name, show := range map[string]func(Terminal) error{
		"plan":   func(t Terminal) error { return t.Plan(busyPlan(hostile), PlanOptions{Diff: true}) },
		"audit":  func(t Terminal) error { return t.Audit(audit, false) },
		"status": func(t Terminal) error { return t.Status(overview.Of(s, nil), false) },
		"init":   func(t Terminal) error { return t.Starter(s, v1alpha1.InfraLayoutSpec{}) },
		"explain": func(t Terminal) error {
			return t.Explanation(explain.Explanation{Summary: hostile, Reasons: []string{hostile}})
		},
		"fleet": func(t Terminal) error {
			return t.Fleet(&fleet.Report{Clusters: []fleet.Member{{Source: hostile, Error: hostile}}})
		},
		"failure": func(t Terminal) error { return t.Failure(record, []string{"oc", hostile}) },
		"json":    func(t Terminal) error { return JSON(t.Out, hostile) },
		"yaml":    func(t Terminal) error { return YAML(t.Out, hostile) },
		"document": func(t Terminal) error {
			return t.Document(func(w io.Writer) error {
				_, err := io.WriteString(w, hostile)
				return err
			})
		},
		"error": func(t Terminal) error {
			t.Error(errors.New(hostile))
			return nil
		},
		"progress": func(t Terminal) error {
			progress := t.Progress(time.Now)
			defer progress.Stop()
			progress.Show(runrecord.Event{Kind: runrecord.Waiting, Phase: plan.PhaseID{Target: hostile}, Message: hostile})
			return nil
		},
	} {
		text := printed(t, Terminal{}, show)
		if name == "yaml" || name == "document" {
			text = strings.ReplaceAll(text, "\u202e", "") // These formats take it for printable.
		}
		if strings.ContainsAny(text, "\x1b\a\u009b\r\u202e\x7f") || !strings.Contains(text, "]0;title") {
			t.Errorf("%s does not spell the text out: %q", name, text)
		}
	}
}

func TestEscapesDecodeToTheSameText(t *testing.T) {
	const text = hostile + "<é>\n"
	var fromJSON, fromYAML string
	err := errors.Join(
		json.Unmarshal([]byte(printed(t, Terminal{}, func(t Terminal) error { return JSON(t.Out, text) })), &fromJSON),
		yaml.Unmarshal([]byte(printed(t, Terminal{}, func(t Terminal) error { return YAML(t.Out, text) })), &fromYAML),
	)
	if err != nil || fromJSON != text || fromYAML != text {
		t.Errorf("got %q and %q (%v), want %q", fromJSON, fromYAML, err, text)
	}
}
