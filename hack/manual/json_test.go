package manual_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/infranodes/oc-infra/hack/manual"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/explain"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/history"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/report"
	"github.com/infranodes/oc-infra/internal/result"
	"github.com/infranodes/oc-infra/internal/runrecord"
	"github.com/infranodes/oc-infra/internal/savings"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// jsonSection is a table of docs/json.md. Its value is a struct, or a command's decoded output if the type is not exported.
type jsonSection struct {
	title string
	value any
}

// jsonSections lists the tables. The keys of any other struct appear in the table of its parent, as parent.key.
type jsonSections []jsonSection

// jsonKey is a row of a table. A row without a name stands for all keys of the section that its kind links to.
type jsonKey struct{ name, kind string }

// TestJSONPage keeps the keys and their types in docs/json.md. It keeps the meanings that the page has, and demands one
// for every key.
func TestJSONPage(t *testing.T) {
	sections := jsonSections{
		{"Plan", report.PlanDocument{}},
		{"Status", overview.Overview{}},
		{"Audit", result.Audit{}},
		{"Fleet audit", result.Fleet{}},
		{"Savings", savings.Report{}},
		{"Fleet savings", savings.Fleet{}},
		{"Run record", runrecord.Record{}},
		{"Render result", decodedOutput(t, "render", "--from", root+"/examples/cluster", "--out", t.TempDir())},
		{"Explanation", explain.Explanation{}},
		{"Layout field", explain.Field{}},
		{"Rule", finding.Rule{}},
		{"OpenShift 3 plan", result.OpenShift3Plan{}},
		{"Version", decodedOutput(t, "version")},
		{"Balance", savings.Balance{}},
		{"Cluster", overview.Identity{}},
		{"Component", overview.Component{}},
		{"Finding", finding.Finding{}},
		{"Fix", finding.Alternative{}},
		{"Fleet member", result.Member{}},
		{"Fleet savings member", savings.Member{}},
		{"Forecast", report.ForecastDocument{}},
		{"History", history.History{}},
		{"Loss", audit.Loss{}},
		{"Need", savings.Need{}},
		{"Node", overview.Node{}},
		{"Object", cluster.Ref{}},
		{"Plan finding", plan.Finding{}},
		{"Pool", report.PoolDocument{}},
		{"Removal", plan.Removal{}},
		{"Step", plan.Step{}},
		{"Step result", runrecord.StepResult{}},
		{"Subscription count", subscription.Report{}},
		{"Subscription totals", subscription.Totals{}},
		{"Unchecked rule", finding.Unchecked{}},
		{"Workload", subscription.Workload{}},
	}
	page := manual.Load(t, root, "docs/json.md")
	meanings := readMeanings(page.Generated(t))
	var text strings.Builder
	for _, section := range sections {
		fmt.Fprintf(&text, "\n## %s\n\n| Key | Type | Meaning |\n|---|---|---|\n", section.title)
		for _, key := range sections.keysOf(section) {
			if key.name == "" {
				fmt.Fprintf(&text, "| All keys of %s | | |\n", key.kind)
				continue
			}
			meaning := meanings[section.title][key.name]
			if meaning == "" {
				t.Errorf("write the meaning of %s under %q in docs/json.md", key.name, section.title)
			}
			fmt.Fprintf(&text, "| `%s` | %s | %s |\n", key.name, key.kind, meaning)
		}
	}
	page.CheckGenerated(t, text.String(), *update)
}

func decodedOutput(t *testing.T, args ...string) map[string]any {
	var document map[string]any
	must(t, json.Unmarshal([]byte(ocInfra(t, append(args, "-o", "json")...)), &document))
	return document
}

// readMeanings returns the last column of the tables, by section and key.
func readMeanings(tables string) map[string]map[string]string {
	row := regexp.MustCompile("(?m)^\\| `(.+?)` \\| .+? \\| (.*) \\|$")
	meanings := map[string]map[string]string{}
	for section := range strings.SplitSeq("\n"+tables, "\n## ") {
		title, rows, _ := strings.Cut(section, "\n")
		meanings[title] = map[string]string{}
		for _, match := range row.FindAllStringSubmatch(rows, -1) {
			meanings[title][match[1]] = match[2]
		}
	}
	return meanings
}

func (s jsonSections) keysOf(section jsonSection) []jsonKey {
	document, decoded := section.value.(map[string]any)
	if !decoded {
		return s.structKeys(reflect.TypeOf(section.value), "", false)
	}
	var keys []jsonKey
	for _, name := range slices.Sorted(maps.Keys(document)) {
		kind := "object or null"
		if value := document[name]; value != nil {
			kind = strings.TrimSuffix(s.kindOf(reflect.TypeOf(value)), " of object")
		}
		keys = append(keys, jsonKey{name, kind})
	}
	return keys
}

// structKeys follows the rules of encoding/json. optional says that the struct itself may be absent.
func (s jsonSections) structKeys(structType reflect.Type, prefix string, optional bool) []jsonKey {
	var keys []jsonKey
	for field := range structType.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "-" || !field.IsExported() && !field.Anonymous {
			continue
		}
		omitted, element, suffix := strings.Contains(options, "omit"), field.Type, "."
		if element.Kind() == reflect.Slice {
			element, suffix = element.Elem(), "[]."
		} else if element.Kind() == reflect.Pointer {
			element = element.Elem()
		}
		inline := s.kindOf(element) == "" && s.kindOf(field.Type) != "string"
		switch kind := s.kindOf(field.Type); {
		case inline && name == "":
			keys = append(keys, s.structKeys(element, prefix, optional)...)
		case inline:
			keys = append(keys, s.structKeys(element, prefix+name+suffix, optional || omitted)...)
		case name == "":
			keys = append(keys, jsonKey{kind: kind})
		case omitted || optional:
			keys = append(keys, jsonKey{prefix + name, kind + ", optional"})
		case field.Type.Kind() == reflect.Pointer:
			keys = append(keys, jsonKey{prefix + name, kind + " or null"})
		default:
			keys = append(keys, jsonKey{prefix + name, kind})
		}
	}
	return keys
}

// kindOf names a type as JSON has it, or links to its section. It returns "" for a struct that has no section.
func (s jsonSections) kindOf(t reflect.Type) string {
	if i := slices.IndexFunc(s, func(section jsonSection) bool { return reflect.TypeOf(section.value) == t }); i >= 0 && t.Kind() == reflect.Struct {
		return fmt.Sprintf("[%s](#%s)", strings.ToLower(s[i].title), anchorOf(s[i].title))
	}
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return s.kindOf(t.Elem())
	case kind == reflect.String, t == reflect.TypeFor[finding.Fix]():
		return "string"
	case kind == reflect.Slice:
		return "list of " + s.kindOf(t.Elem())
	case t == reflect.TypeFor[time.Time]():
		return "time"
	case kind == reflect.Bool:
		return "boolean"
	case kind == reflect.Map, kind == reflect.Interface:
		return "object"
	case kind != reflect.Struct:
		return "number"
	case strings.HasPrefix(t.PkgPath(), "k8s.io/"):
		return t.Name()
	default:
		return ""
	}
}
