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

type row struct {
	instance, kind, versions string
	agent                    bool
	paths                    []string
}

func TestCatalogTable(t *testing.T) {
	const page = "../../docs/components.md"
	table := "| Instance | Moves | Object | Paths | Versions |\n|---|---|---|---|---|\n"
	s := sample(t).With(configMap(platformStack, "enableUserWorkload: true"), configMap(userStack, ""))
	for _, c := range Catalog() {
		rows := declaredRows(c)
		if c.settings == nil {
			rows = probedRows(c, s)
		}
		for _, r := range rows {
			moves := map[bool]string{true: "By default", false: "When named"}[c.Default]
			if r.agent {
				moves += ", agent"
			}
			table += fmt.Sprintf("| `%s` | %s | %s | `%s` | %s |\n", r.instance, moves, r.kind, strings.Join(r.paths, "`, `"), cmp.Or(r.versions, "All"))
		}
	}
	text, err := os.ReadFile(page)
	must(t, err)
	parts := regexp.MustCompile(`(?s)^(.*-update -->\n).*(<!-- End of the table.*)$`).FindStringSubmatch(string(text))
	if parts == nil {
		t.Fatal(page + " has lost the comments around its table")
	}
	golden(t, page, parts[1]+"\n"+table+"\n"+parts[2])
}

func declaredRows(c Component) []row {
	var rows []row
	for _, set := range c.settings {
		r := row{instance: path.Join(c.Name, set.qualifier), kind: set.kind.Kind, versions: set.versions, agent: set.agent}
		var floors []string
		for _, b := range set.blocks {
			at := b.at
			if b.selectorKey != "" || b.tolerationsKey != "" {
				at += "." + cmp.Or(b.selectorKey, b.tolerationsKey)
			}
			r.paths = append(r.paths, at)
			if b.needs.version != "" {
				floors = append(floors, fmt.Sprintf("`%s` from %s", strings.TrimPrefix(b.at, "spec."), b.needs.version))
			}
		}
		if first := set.blocks; len(first) > 0 && first[0].needs.version != "" && !slices.ContainsFunc(set.blocks, func(b block) bool { return b.needs != first[0].needs }) {
			r.versions = fmt.Sprintf("From %s of %s", first[0].needs.version, set.version.product)
		} else if len(floors) > 0 {
			r.versions = cmp.Or(r.versions, "All") + "; " + strings.Join(floors, ", ")
		}
		if len(set.kind.Only) > 0 {
			r.kind += " `" + set.kind.Only[0].Name + "`"
		}
		if set.kind.Kind == quayRegistries.Kind {
			r.kind, r.paths = "Namespace of a "+r.kind, []string{cluster.ProjectSelectorAnnotation, cluster.DefaultTolerationsAnnotation}
		}
		rows = append(rows, r)
	}
	return rows
}

// probedRows asks a component what it writes in each release.
func probedRows(c Component, s *cluster.Snapshot) []row {
	const first, last = 6, 22
	var fields []row
	minors := map[string][]int{}
	for minor := first; minor <= last; minor++ {
		// Without the workloads, by which a feature gate would show.
		for _, in := range c.Find(s.With(release(fmt.Sprintf("4.%d.0", minor))).Without(deployments(platformNamespace, "metrics-server", "monitoring-plugin")...).
			Without(statefulSets(userNamespace, "alertmanager-user-workload")...)) {
			for _, part := range in.PlacementFields {
				r := row{instance: strings.Replace(in.Name, "/default", "/NAME", 1), kind: in.Kind.Kind, agent: in.Agent}
				keys := part.Tolerations.Path
				if part.Tolerations.Inner != nil {
					keys, r.kind = part.Tolerations.Inner, r.kind+" `"+in.Object.GetName()+"`"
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
		seen := minors[r.instance+r.paths[0]]
		if seen[0] > first {
			r.versions = fmt.Sprintf("From 4.%d", seen[0])
		} else if end := slices.Max(seen); end < last {
			r.versions = fmt.Sprintf("To 4.%d", end)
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
