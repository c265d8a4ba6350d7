package inventory

import (
	"bytes"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var errorWithPosition = regexp.MustCompile(`^hosts(:[1-9][0-9]*)?: .`)

// FuzzParse checks that any input gives an inventory or an error with a position, and that an edited INI inventory
// has the assigned value.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"[OSEv3:children]\nnodes\n[OSEv3:vars]\na={'b': [1, 2.50, (True, None)], \"c\": u'\\x41' r'\\n'} # d\n[nodes]\nn[01:03].e:22 v=\"{'region': 'infra'}\"\n",
		"lone\n[nodes:children]\ninfra\n[infra]\ni[a:e:2]-[1:2] x=1 y='2' # z\n[::1]:22\n[infra:vars]\nansible_group_priority=0x10\n",
		"all:\n  vars: &v {a: yes, b: !vault x}\n  children:\n    nodes:\n      hosts:\n        n[1:2]:\n          <<: *v\n          v:\n          - 1\n        m:\n",
		`{"_meta": {"hostvars": {"n": {"v": {"__ansible_unsafe": "x"}}}}, "nodes": {"hosts": ["n"], "children": ["a"], "vars": {"b": 1.0}}}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		inv, err := Parse(bytes.NewReader(data), "hosts")
		if err != nil {
			if !errorWithPosition.MatchString(err.Error()) {
				t.Fatalf("the error has no position: %v", err)
			}
			return
		}
		hosts := inv.Hosts(allGroup)
		if len(hosts) != len(inv.hosts) {
			t.Fatalf("all has %d of %d hosts", len(hosts), len(inv.hosts))
		}
		if len(hosts) == 0 {
			return
		}
		a := Assignment{Host: hosts[0], Name: "v", Value: map[string]any{"region": `in'f"ra\`}}
		edits := inv.Edits(a)
		if inv.appender == nil || !bareWord.MatchString(a.Host) || len(hosts) > 1000 {
			return
		}
		after, err := Parse(strings.NewReader(apply(decodeText(data), edits)), "hosts")
		if err != nil {
			t.Fatalf("after %+v: %v", edits, err)
		}
		if v, _ := after.Var(a.Host, a.Name); !reflect.DeepEqual(v.Value, a.Value) || len(after.hosts) != len(hosts) {
			t.Fatalf("after %+v there are %d hosts, and the value is %v", edits, len(after.hosts), v.Value)
		}
	})
}

// apply makes the edits from the bottom up, as the manual tells users to.
func apply(text string, edits []Edit) string {
	lines := strings.Split(text, "\n")
	for _, e := range slices.Backward(edits) {
		lines = slices.Replace(lines, e.Line-1, e.Line-1+e.Remove, e.Text...)
	}
	return strings.Join(lines, "\n")
}
