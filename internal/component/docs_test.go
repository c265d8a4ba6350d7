package component

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// row is a line of a component's table in docs/components.md.
type row struct {
	instance, kind, versions string
	agent, keepIfPinned      bool
	paths                    []string
}

// TestCatalogTable checks that the generated part of docs/components.md is current.
func TestCatalogTable(t *testing.T) {
	const page = "../../docs/components.md"
	s := sample(t).With(configMap(platformStack, "enableUserWorkload: true"), configMap(userStack, ""))
	summary, sections := "| Component | Product | Moves | Subscription class |\n|---|---|---|---|\n", ""
	for _, c := range catalog {
		moves, class, rows := "When named", "Not exempt", declaredRows(c)
		if c.Default {
			moves = "By default"
		}
		if c.Exemption.Class != "" {
			class = "`" + string(c.Exemption.Class) + "`"
		}
		if c.Operator != "" {
			class = "`platform`"
		}
		if c.find != nil {
			rows = probedRows(c, s)
		}
		summary += fmt.Sprintf("| [`%[1]s`](#%[1]s) | %s | %s | %s |\n", c.Name, c.Title, moves, class)
		sections += "\n### " + c.Name + "\n\n" + entryComment(t, c) + "| Instance | Object | Paths | Versions |\n|---|---|---|---|\n"
		for _, r := range rows {
			instance := "`" + r.instance + "`"
			if r.agent {
				instance += " (agent)"
			}
			if r.keepIfPinned {
				instance += " (stays if pinned)"
			}
			sections += fmt.Sprintf("| %s | %s | `%s` | %s |\n", instance, r.kind, strings.Join(r.paths, "`, `"), cmp.Or(r.versions, "All"))
		}
	}
	text, err := os.ReadFile(page)
	must(t, err)
	parts := regexp.MustCompile(`(?s)^(.*<!-- Generated [^\n]*\n).*(<!-- End of the generated.*)$`).FindStringSubmatch(string(text))
	if parts == nil {
		t.Fatal(page + " has lost the comments around its generated part")
	}
	golden(t, page, parts[1]+"\n"+summary+sections+"\n"+parts[2])
}

// entryComment returns the comment above a component's call to register as a Markdown paragraph, or "".
func entryComment(t *testing.T, c Component) string {
	t.Helper()
	file := "catalog_" + strings.ReplaceAll(c.Name, "-", "_") + ".go"
	source, err := os.ReadFile(file)
	match := regexp.MustCompile(`(?m)((?:^//.*\n)*)^var _ = register\(`).FindSubmatch(source)
	if err != nil || match == nil {
		t.Fatalf("%s must be declared in %s, as `var _ = register(...)`", c.Name, file)
	}
	if len(match[1]) == 0 {
		return ""
	}
	return regexp.MustCompile(`(?m)^// ?`).ReplaceAllString(string(match[1]), "") + "\n"
}

func declaredRows(c Component) []row {
	var rows []row
	for _, resource := range c.resources {
		r := row{
			instance: path.Join(c.Name, resource.name), kind: resource.kind.Kind, versions: resource.releases,
			agent: resource.agent, keepIfPinned: resource.keepIfPinned,
		}
		var minimums []string
		for _, spec := range resource.fields {
			at := spec.path
			if key := cmp.Or(spec.selectorKey, spec.tolerationsKey); key != "" {
				at += "." + key
			}
			r.paths = append(r.paths, at)
			if v := spec.minVersion.version; v != "" {
				minimums = append(minimums, fmt.Sprintf("`%s` from %s", strings.TrimPrefix(spec.path, "spec."), v))
			}
		}
		differs := func(spec fieldSpec) bool { return spec.minVersion != resource.fields[0].minVersion }
		if len(minimums) > 0 && !slices.ContainsFunc(resource.fields, differs) {
			r.versions = fmt.Sprintf("From %s of %s", resource.fields[0].minVersion.version, resource.version.product)
		} else if len(minimums) > 0 {
			r.versions = cmp.Or(r.versions, "All") + "; " + strings.Join(minimums, ", ")
		}
		if len(resource.kind.OnlyObjects) > 0 {
			r.kind += " `" + resource.kind.OnlyObjects[0].Name + "`"
		}
		if r.kind == "QuayRegistry" {
			r.kind, r.paths = "Namespace of a "+r.kind, []string{cluster.ProjectSelectorAnnotation, cluster.DefaultTolerationsAnnotation}
		}
		rows = append(rows, r)
	}
	return rows
}

// probedRows finds out what a component without declared resources writes, by running it on each OpenShift release.
func probedRows(c Component, s *cluster.Snapshot) []row {
	const first, last = 6, 22
	// A workload that exists one release early would be taken for the effect of a feature gate.
	s = s.Without(
		cluster.Deployments.Ref(platformStack.ConfigMap.Namespace, "metrics-server"),
		cluster.Deployments.Ref(platformStack.ConfigMap.Namespace, "monitoring-plugin"),
		cluster.StatefulSets.Ref(userStack.ConfigMap.Namespace, "alertmanager-user-workload"))
	var fields []row
	minors := map[string][]int{}
	for minor := first; minor <= last; minor++ {
		for _, in := range c.Find(s.With(release(fmt.Sprintf("4.%d.0", minor)))) {
			for _, field := range in.PlacementFields {
				r := row{instance: strings.Replace(in.Name, "/default", "/NAME", 1), kind: in.Kind.Kind, agent: in.Agent}
				keys := field.Tolerations.Path
				if field.Tolerations.Inner != nil {
					keys, r.kind = field.Tolerations.Inner, r.kind+" `"+in.Object.GetName()+"`"
				}
				r.paths = []string{strings.Join(keys[:len(keys)-1], ".")}
				id := r.instance + r.paths[0]
				if minors[id] = append(minors[id], minor); len(minors[id]) == 1 {
					fields = append(fields, r)
				}
			}
		}
	}
	var rows []row
	for _, r := range fields {
		if found := minors[r.instance+r.paths[0]]; found[0] > first {
			r.versions = fmt.Sprintf("From OpenShift 4.%d", found[0])
		} else if end := slices.Max(found); end < last {
			r.versions = fmt.Sprintf("To OpenShift 4.%d", end)
		}
		if i := slices.IndexFunc(rows, func(other row) bool { return other.instance == r.instance && other.versions == r.versions }); i >= 0 {
			rows[i].paths = append(rows[i].paths, r.paths...)
		} else {
			rows = append(rows, r)
		}
	}
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a.instance, b.instance) })
	return rows
}
