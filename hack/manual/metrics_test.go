package manual_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/infranodes/oc-infra/hack/manual"
)

// TestMetricsPage keeps the table in docs/metrics.md. It reads the declarations in the operator's source, because a
// scrape shows only the series that have a value at that moment.
func TestMetricsPage(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), root+"/internal/operator/metrics.go", nil, 0)
	must(t, err)
	var rows []string
	for node := range ast.Preorder(file) {
		call, ok := node.(*ast.CallExpr)
		if !ok {
			continue
		}
		// Each kind of declaration has the name, the help and the labels, in that order.
		texts := stringLiterals(call)
		switch function := types.ExprString(call.Fun); {
		case function == "gauge":
			rows = append(rows, metricRow("oc_infra_"+texts[0], "gauge", texts[1], texts[2:]))
		case strings.HasPrefix(function, "prometheus.NewCounter"):
			rows = append(rows, metricRow(texts[0], "counter", texts[1], texts[2:]))
		case strings.HasPrefix(function, "prometheus.New") && function != "prometheus.NewDesc":
			t.Errorf("this test cannot describe the metric that %s declares", function)
		}
	}
	slices.Sort(rows)
	table := "| Metric | Type | Labels | Meaning |\n|---|---|---|---|\n" + strings.Join(rows, "\n")
	manual.Load(t, root, "docs/metrics.md").CheckGenerated(t, table, *update)
}

func stringLiterals(call *ast.CallExpr) []string {
	var texts []string
	for node := range ast.Preorder(call) {
		if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
			text, _ := strconv.Unquote(literal.Value) // The parser has checked the quotes.
			texts = append(texts, text)
		}
	}
	return texts
}

func metricRow(name, kind, help string, labels []string) string {
	for i, label := range labels {
		labels[i] = "`" + label + "`"
	}
	return fmt.Sprintf("| `%s` | %s | %s | %s |", name, kind, strings.Join(labels, ", "), help)
}
