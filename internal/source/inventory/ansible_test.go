package inventory

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/infranodes/oc-infra/internal/source/inventory/inventorytest"
)

func TestAgreesWithAnsible(t *testing.T) {
	compareWithAnsible(t, "testdata/ini/hosts", "testdata/yaml")
}

func TestAgreesWithAnsibleOnTheCorpus(t *testing.T) {
	corpus := os.Getenv("OC_INFRA_CORPUS")
	if corpus == "" {
		t.Skip("OC_INFRA_CORPUS is not set")
	}
	paths, _ := filepath.Glob(filepath.Join(corpus, "inventories", "*"))
	if len(paths) == 0 {
		t.Fatalf("%s has no inventories", corpus)
	}
	compareWithAnsible(t, paths...)
}

var undefinedGroup = regexp.MustCompile(`includes undefined group\W+(\w+)`)

// comparableInventory is an inventory in the form that `ansible-inventory --list` prints.
type comparableInventory struct {
	Hosts, Children map[string][]string
	Vars            map[string]map[string]any
}

// compareWithAnsible compares every host, group and variable with Ansible's. It checks both the inventory that Read returns
// and the one parsed from Ansible's listing.
func compareWithAnsible(t *testing.T, paths ...string) {
	options := cmp.Options{
		cmpopts.EquateEmpty(),
		cmpopts.SortSlices(func(a, b string) bool { return a < b }),
		cmp.Transformer("number", func(n json.Number) float64 { f, _ := n.Float64(); return f }),
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			listing, refusal := inventorytest.List(t, path)
			inv, err := Read(path)
			if refusal != nil && err != nil {
				// One of the examples that came with the installer names a group that it does not define.
				if m := undefinedGroup.FindStringSubmatch(refusal.Error()); m != nil && strings.Contains(err.Error(), "group "+m[1]+" is not defined") {
					t.Logf("both refuse it: %v", err)
					return
				}
			}
			if refusal != nil || err != nil {
				t.Fatalf("Ansible says: %v\nwe say: %v", refusal, err)
			}
			want := ansibleView(t, listing)
			for source, inv := range map[string]*Inventory{"files": inv, "listing": parse(t, string(listing))} {
				if diff := cmp.Diff(want, ourView(inv), options); diff != "" {
					t.Errorf("from the %s (-Ansible +ours):\n%s", source, diff)
				}
			}
			values := 0
			for _, vars := range want.Vars {
				values += len(vars)
			}
			t.Logf("%d hosts, %d values", len(inv.hosts), values)
		})
	}
}

func ansibleView(t *testing.T, listing []byte) comparableInventory {
	var groups map[string]listedGroup
	decoder := json.NewDecoder(bytes.NewReader(listing))
	decoder.UseNumber()
	if err := decoder.Decode(&groups); err != nil {
		t.Fatal(err)
	}
	v := comparableInventory{map[string][]string{}, map[string][]string{}, groups["_meta"].Hostvars}
	for name, g := range groups {
		v.Hosts[name], v.Children[name] = g.Hosts, g.Children
	}
	for _, vars := range v.Vars {
		unwrapAnsibleValue(vars)
	}
	return v.trimmed()
}

func ourView(inv *Inventory) comparableInventory {
	v := comparableInventory{map[string][]string{}, map[string][]string{}, map[string]map[string]any{}}
	for name, g := range inv.groups {
		for _, h := range g.hosts {
			v.Hosts[name] = append(v.Hosts[name], h.name)
		}
		for _, child := range g.children {
			v.Children[name] = append(v.Children[name], child.name)
		}
	}
	for name, h := range inv.hosts {
		v.Vars[name] = map[string]any{}
		for _, b := range slices.Concat(h.blocks, h.inherited) {
			for key := range b.vars {
				winner, _ := inv.Var(name, key)
				v.Vars[name][key] = winner.Value
			}
		}
	}
	return v.trimmed()
}

// trimmed removes empty and duplicate entries, and two variables that are irrelevant to OpenShift.
func (v comparableInventory) trimmed() comparableInventory {
	for _, lists := range []map[string][]string{v.Hosts, v.Children} {
		for name, list := range lists {
			lists[name] = slices.Compact(slices.Sorted(slices.Values(list)))
		}
		maps.DeleteFunc(lists, func(_ string, list []string) bool { return len(list) == 0 })
	}
	maps.DeleteFunc(v.Vars, func(_ string, vars map[string]any) bool {
		delete(vars, "ansible_port")
		delete(vars, "ansible_group_priority")
		return len(vars) == 0
	})
	return v
}
