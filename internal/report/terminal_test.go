package report

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/explain"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/inspect"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/result"
	"github.com/infranodes/oc-infra/internal/runrecord"
	"github.com/infranodes/oc-infra/internal/starter"
)

// controlCodes sets the window's title, clears the screen by a C1 code, rewinds the line and reverses the text.
const controlCodes = "\x1b]0;title\a\u009b2J\r\u202e\x7f"

func TestControlCharactersAreEscaped(t *testing.T) {
	node, _ := cluster.Nodes.New().(*corev1.Node)
	node.Name, node.Labels = "node"+controlCodes, map[string]string{corev1.LabelTopologyZone: controlCodes, cluster.WorkerRole: ""}
	s := cluster.New(cluster.Origin{}, node)
	audit := inspect.Audit(s, inspect.Options{})
	audit.Cluster.Name = controlCodes
	layout, err := starter.Propose(s, v1alpha1.InfraLayoutSpec{})
	if err != nil {
		t.Fatal(err)
	}
	record := &runrecord.Record{Failure: &runrecord.Failure{Name: controlCodes, Cause: controlCodes, Next: finding.Command("oc", "get", controlCodes), Rollback: controlCodes}}

	for name, show := range map[string]func(Terminal) error{
		"plan":   func(t Terminal) error { return t.Plan(inspect.Plan(largePlan(controlCodes)), PlanOptions{Diff: true}) },
		"audit":  func(t Terminal) error { return t.Audit(audit) },
		"status": func(t Terminal) error { return t.Status(overview.Summarize(s, nil), StatusOptions{Wide: true}) },
		"names":  func(t Terminal) error { return Names(t.Out, []cluster.Ref{cluster.RefOf(node)}) },
		"template": func(t Terminal) error {
			printer, err := printers.NewJSONPathPrinter("{.metadata.name}")
			return errors.Join(err, Template(t.Out, printer, node))
		},
		"init": func(t Terminal) error { return t.StarterLayout(layout) },
		"explain": func(t Terminal) error {
			return t.Explanation(explain.Explanation{Summary: controlCodes, Reasons: []string{controlCodes}})
		},
		"fleet": func(t Terminal) error {
			return t.Fleet(&result.Fleet{Clusters: []result.Member{{Source: controlCodes, Error: controlCodes}}})
		},
		"failure": func(t Terminal) error { return t.Failure(record, []string{"oc", controlCodes}) },
		"json":    func(t Terminal) error { return JSON(t.Out, controlCodes) },
		"yaml":    func(t Terminal) error { return YAML(t.Out, controlCodes) },
		"document": func(t Terminal) error {
			return t.Document(func(w io.Writer) error {
				_, err := io.WriteString(w, controlCodes)
				return err
			})
		},
		"error": func(t Terminal) error {
			t.Error(errors.New(controlCodes))
			return nil
		},
		"progress": func(t Terminal) error {
			progress := t.Progress(time.Now)
			defer progress.Stop(false)
			progress.Show(runrecord.Event{Kind: runrecord.Waiting, Phase: plan.PhaseID{Target: controlCodes}, Message: controlCodes})
			return nil
		},
	} {
		text := printed(t, Terminal{}, show)
		if name == "yaml" || name == "document" {
			text = strings.ReplaceAll(text, "\u202e", "") // These formats treat this character as printable.
		}
		if strings.ContainsAny(text, "\x1b\a\u009b\r\u202e\x7f") || !strings.Contains(text, "]0;title") {
			t.Errorf("%s does not escape the text: %q", name, text)
		}
	}
}

func TestEscapesDecodeToTheSameText(t *testing.T) {
	const text = controlCodes + "<é>\n"
	var fromJSON, fromYAML string
	err := errors.Join(
		json.Unmarshal([]byte(printed(t, Terminal{}, func(t Terminal) error { return JSON(t.Out, text) })), &fromJSON),
		yaml.Unmarshal([]byte(printed(t, Terminal{}, func(t Terminal) error { return YAML(t.Out, text) })), &fromYAML),
	)
	if err != nil || fromJSON != text || fromYAML != text {
		t.Errorf("got %q and %q (%v), want %q", fromJSON, fromYAML, err, text)
	}
}
