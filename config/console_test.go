package config

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestDashboard checks the panels against docs/metrics.md, which is generated from the operator's source.
func TestDashboard(t *testing.T) {
	objects, err := Console()
	must(t, err)
	var dashboard struct {
		Rows []struct {
			Panels []struct {
				Title, Type string
				Targets     []struct{ Expr, LegendFormat string }
			}
		}
	}
	must(t, json.Unmarshal([]byte(objects[0].Object["data"].(map[string]any)["oc-infra.json"].(string)), &dashboard))
	page, err := os.ReadFile("../docs/metrics.md")
	must(t, err)
	metric, label := regexp.MustCompile(`oc_infra_\w+`), regexp.MustCompile(`{{(\w+)}}`)
	checked := 0
	for _, row := range dashboard.Rows {
		for _, panel := range row.Panels {
			// The console silently leaves out a panel of any other type.
			if !slices.Contains([]string{"gauge", "grafana-piechart-panel", "graph", "singlestat", "table"}, panel.Type) {
				t.Errorf("%s: the console does not draw a %s", panel.Title, panel.Type)
			}
			for _, target := range panel.Targets {
				for _, name := range metric.FindAllString(target.Expr, -1) {
					checked++
					line := regexp.MustCompile("(?m)^\\| `" + name + "` .*").FindString(string(page))
					if line == "" {
						t.Errorf("%s: the operator has no metric %s", panel.Title, name)
					}
					for _, match := range label.FindAllStringSubmatch(target.LegendFormat, -1) {
						if !strings.Contains(line, "`"+match[1]+"`") || !strings.Contains(target.Expr, match[1]) {
							t.Errorf("%s: the query of %s has no label %s", panel.Title, name, match[1])
						}
					}
				}
			}
		}
	}
	if checked == 0 {
		t.Error("the dashboard has no query")
	}
}
