package report

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

//go:embed starter.yaml.tmpl
var starterText string

// starter is what the template needs to know of a cluster.
type starter struct {
	Program string
	Cluster overview.Identity
	// Recorded is the layout that the cluster was last given, if any. Otherwise Pool or NoMachines is set.
	Recorded v1alpha1.InfraLayoutSpec
	Pool     *pool.Pool
	Size     v1alpha1.Size
	// NoMachines says why the pool must be made of Candidates.
	NoMachines string
	Candidates []*corev1.Node
	Taints     []corev1.Taint
	// KeptSelector is the owner's default node selector, if that is what isolates the infra nodes.
	KeptSelector labels.Set
	// Storage names the nodes that a Storage pool would take.
	Storage string
	// Moving and Suggested are the installed components that the layout does not name.
	Moving, Suggested []string
}

// Starter prints a commented layout that asks for no more than having no layout does. Each choice that a user might
// make is there, with this cluster's values, behind a "#".
func (t Terminal) Starter(s *cluster.Snapshot, recorded v1alpha1.InfraLayoutSpec) error {
	data := starter{Program: t.Program, Cluster: overview.Identify(s), Recorded: recorded, Taints: []corev1.Taint{pool.DefaultTaint}}
	if len(recorded.Pools) == 0 {
		if err := data.findPool(s); err != nil {
			return err
		}
	}
	for _, in := range component.Instances(s, recorded.Components) {
		if _, named := recorded.Components[in.Component()]; named || in.Agent || in.Unseen != "" || in.NothingToPlace() {
			continue
		}
		if c, _ := component.Lookup(in.Component()); c.Default {
			data.Moving = append(data.Moving, in.Component())
		} else {
			data.Suggested = append(data.Suggested, in.Component())
		}
	}
	data.Moving, data.Suggested = slices.Compact(data.Moving), slices.Compact(data.Suggested)

	tmpl, err := template.New("layout").Funcs(template.FuncMap{
		"comment": comment, "scalar": scalar, "describe": describeNode, "nested": nested,
		"members": func(p *pool.Pool) string { return phrase.Some(phrase.Names(p.Members)) },
	}).Parse(starterText)
	if err != nil {
		return err
	}
	return tmpl.Execute(t.Out, data)
}

func (d *starter) findPool(s *cluster.Snapshot) error {
	d.Storage = phrase.Some(phrase.Names(s.NodesWhere(func(n *corev1.Node) bool { return cluster.IsStorage(n) && !cluster.IsControlPlane(n) })))
	layout, err := pool.Resolve(s, v1alpha1.InfraLayoutSpec{}, nil)
	if none, ok := errors.AsType[*pool.NoMachinesError](err); ok {
		d.NoMachines = none.Reason
		d.Candidates = s.NodesWhere(func(n *corev1.Node) bool {
			return !cluster.IsControlPlane(n) && !cluster.IsStorage(n) && !cluster.IsWindows(n)
		})
		return nil
	} else if err != nil {
		return err
	}
	d.Pool = layout.Pools[0]
	if d.KeptSelector = layout.KeptSelector; len(d.Pool.Taints) > 0 {
		d.Taints = d.Pool.Taints
	}
	if len(d.Pool.Sets) > 0 {
		d.Size = machineset.SizeOf(cmp.Or(d.Pool.Sets[0].Existing, d.Pool.Sets[0].Source))
	}
	return nil
}

// comment wraps prose as a YAML comment. Two hashes set it apart from a setting that is commented out.
func comment(indent int, text string) string {
	p := Terminal{Width: MaxWidth - indent - len("## ")}.page()
	p.prose(0, plain.of(text))
	prefix := strings.Repeat(" ", indent) + "## "
	return prefix + strings.ReplaceAll(strings.TrimSpace(p.text.String()), "\n", "\n"+prefix)
}

var (
	bareScalar = regexp.MustCompile(`^[A-Za-z][\w./-]*$`)
	yamlWord   = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false|null)$`)
)

func scalar(text string) string {
	if bareScalar.MatchString(text) && !yamlWord.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

// nested returns a value as indented YAML.
func nested(indent int, value any) (string, error) {
	var text strings.Builder
	err := YAML(&text, value)
	prefix := strings.Repeat(" ", indent)
	return prefix + strings.ReplaceAll(strings.TrimSpace(text.String()), "\n", "\n"+prefix), err
}

func describeNode(n *corev1.Node) string {
	const gibibyte = 1 << 30
	text := fmt.Sprintf("%s, %.0f GiB", phrase.Count(int(n.Status.Capacity.Cpu().Value()), "CPU"), n.Status.Capacity.Memory().AsApproximateFloat64()/gibibyte)
	if zone := cluster.Zone(n); zone != "" {
		text += ", " + zone
	}
	if !cluster.NodeReady(n) {
		text += ", not Ready"
	}
	return clean(text)
}
