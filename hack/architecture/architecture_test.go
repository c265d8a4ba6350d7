// Package architecture_test checks the rules in docs/architecture.md.
package architecture_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const (
	internal   = "github.com/infranodes/oc-infra/internal/"
	maxMethods = 30
)

// basic are the packages that any package may import.
const basic = "cluster finding lists phrase"

// allowed says what else each package under internal/ may import. An entry such as "source/..." includes subpackages.
var allowed = map[string]string{
	"cli":      "...",
	"operator": "apply approval window audit component edit forecast guard health layout overview plan plan/rule planner pool runrecord source source/live subscription timing",

	"install": "apply guard pool timing",

	"report":             "report/... audit diff guard explain forecast history overview plan redact result runrecord savings subscription",
	"report/markdown":    "plan result",
	"report/htmlpage":    "audit forecast history overview plan result savings subscription",
	"report/junit":       "result",
	"report/spreadsheet": "overview result savings subscription",

	"apply":     "component edit plan redact runrecord timing",
	"approval":  "edit layout plan plan/rule planner redact yamldoc",
	"gitops":    "component edit history plan pool/... redact",
	"guard":     "audit plan subscription",
	"runrecord": "plan",
	"diff":      "plan redact",

	"fleet":      "overview result savings",
	"savings":    "adoption audit drain forecast history nodedata overview plan planner pool removable subscription",
	"removable":  "audit drain forecast nodedata sizing subscription",
	"inspect":    "audit component forecast guard overview plan plan/rule planner pool removable result subscription",
	"openshift3": "audit explain overview plan result source/inventory subscription",
	"starter":    "component overview planner pool/... result",
	"result":     "adoption audit diff forecast guard overview plan subscription",

	"planner":             "planner/... plan/... provider/... adoption audit component edit health layout nodedata pool/... sizing subscription",
	"planner/placement":   "planner/disruption plan/... audit component edit forecast health monitoringconfig",
	"planner/disruption":  "plan/... audit component drain edit forecast health nodedata pool subscription",
	"provider/machineapi": "provider plan/... edit forecast health nodedata pool/...",
	"provider/hypershift": "provider plan/... edit forecast health pool/...",
	"provider":            "plan/... edit nodedata pool",
	"plan/draft":          "plan/... audit edit forecast pool yamldoc",
	"plan/rule":           "",
	"plan":                "forecast",

	"adoption":      "forecast health nodedata pool/...",
	"explain":       "audit component drain forecast subscription",
	"overview":      "audit component health subscription",
	"audit":         "component drain edit forecast health monitoringconfig nodedata pool/... sizing subscription",
	"subscription":  "component drain sizing",
	"sizing":        "drain",
	"health":        "edit pool",
	"forecast":      "pool/...",
	"component":     "edit layout monitoringconfig yamldoc",
	"pool":          "pool/... edit",
	"pool/nodepool": "edit",

	"source/dump":       "source source/trim source/yamlfilter layout yamldoc",
	"source/live":       "source source/trim",
	"source/inventory":  "yamldoc",
	"source/trim":       "redact",
	"source/yamlfilter": "source/trim",
	"source/metrics":    "history",

	"edit":             "yamldoc",
	"layout":           "redact window yamldoc",
	"monitoringconfig": "redact yamldoc",
	"redact":           "yamldoc",

	"cluster": "", "drain": "", "finding": "", "lists": "", "nodedata": "", "phrase": "", "pool/machineset": "",
	"history": "", "source": "", "timing": "", "window": "", "yamldoc": "",

	// These packages are only for tests.
	"cluster/clustertest": "", "forecast/scenario": "", "sampletest": "audit source/dump", "source/inventory/inventorytest": "",
}

// restricted says which packages may import a package from outside the project.
var restricted = map[string]string{
	"k8s.io/client-go/...": "apply cli install operator source/live source/metrics",
	"net/http":             "apply operator source/live source/metrics",
	"os":                   "apply cli gitops operator source/dump source/inventory/...",
	"github.com/openshift/api/machine/v1beta1": "approval audit cluster gitops health pool/... provider/machineapi",
}

func matches(patterns, name string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		prefix, isTree := strings.CutSuffix(pattern, "...")
		return pattern == name || isTree && strings.HasPrefix(name+"/", prefix)
	})
}

func TestImports(t *testing.T) {
	packages := parsePackages(t)
	for name := range allowed {
		if packages[name] == nil {
			t.Errorf("the table has package %s, which does not exist", name)
		}
	}
	for name, files := range packages {
		patterns, listed := allowed[name]
		if !listed {
			t.Errorf("package %s is not in the table", name)
		}
		for _, file := range files {
			for _, spec := range file.Imports {
				imported, _ := strconv.Unquote(spec.Path.Value)
				if own, ok := strings.CutPrefix(imported, internal); ok && !matches(basic+" "+patterns, own) {
					t.Errorf("package %s may not import %s", name, own)
				}
				for pattern, importers := range restricted {
					if matches(pattern, imported) && !matches(importers, name) {
						t.Errorf("package %s may not import %s", name, imported)
					}
				}
			}
		}
	}
}

func TestNoTypeHasTooManyMethods(t *testing.T) {
	for name, files := range parsePackages(t) {
		methods := map[string]int{}
		for _, file := range files {
			for _, declaration := range file.Decls {
				if function, ok := declaration.(*ast.FuncDecl); ok && function.Recv != nil {
					methods[receiverType(function.Recv.List[0].Type)]++
				}
			}
		}
		for receiver, count := range methods {
			if count > maxMethods {
				t.Errorf("%s.%s declares %d methods, and the limit is %d", name, receiver, count, maxMethods)
			}
		}
	}
}

// receiverType returns the first name in an expression such as *list[T].
func receiverType(receiver ast.Expr) string {
	for node := range ast.Preorder(receiver) {
		if name, ok := node.(*ast.Ident); ok {
			return name.Name
		}
	}
	return ""
}

// parsePackages returns the files of each package under internal/, without its tests.
func parsePackages(t *testing.T) map[string][]*ast.File {
	t.Helper()
	root, packages := os.DirFS("../../internal"), map[string][]*ast.File{}
	err := fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		text, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
		packages[path.Dir(name)] = append(packages[path.Dir(name)], file)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return packages
}
