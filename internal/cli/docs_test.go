package cli_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/infranodes/oc-infra/internal/finding"
)

const rulesIntroduction = `# Rules

<!-- Generated from the rules in the code by make generate. -->

` + "`oc infra explain RULE`" + ` prints the same text. Rule names are stable.

| Level | In a plan | In an audit |
|---|---|---|
| error | It blocks the plan, unless the problem was there before and the move does not affect it | The audit exits with 1 |
| risk | It blocks the plan until you accept it with ` + "`--accept RULE`, `--accept RULE:NAME`" + ` or the layout's ` + "`acceptedRisks`" + ` | It does not apply |
| warning | It is shown | The audit exits with 1 only with ` + "`--fail-on warning`" + ` |

A rule that needs objects which oc-infra could not read is listed as not checked, which is not a pass.

| Rule | Level | Fires when |
|---|---|---|
`

func TestRulesPage(t *testing.T) {
	t.Parallel()
	table, sections := rulesIntroduction, ""
	for _, rule := range decode[map[string][]finding.Rule](t, run(t, succeeds, "explain", "-o", "json"))["rules"] {
		if rule.Summary == "" || rule.Explanation == "" {
			t.Errorf("%s is not explained", rule.Name)
		}
		level, summary := string(rule.Severity), strings.TrimSuffix(rule.Summary, ".")
		if rule.Risk {
			level = "risk"
		}
		table += fmt.Sprintf("| [`%s`](#%[1]s) | %s | %s |\n", rule.Name, level, summary)
		sections += fmt.Sprintf("\n## %s\n\n%s.\n\n%s\n", rule.Name, summary, strings.TrimSpace(rule.Explanation))
	}
	const path = "../../docs/rules.md"
	if *update {
		if err := os.WriteFile(path, []byte(table+sections), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(read(t, path), table+sections); diff != "" {
		t.Errorf("docs/rules.md is out of date; run make generate (-page +rules):\n%s", diff)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
