package inventory

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func parse(t *testing.T, text string) *Inventory {
	t.Helper()
	inv, err := Parse(strings.NewReader(text), "hosts")
	if err != nil {
		t.Fatal(err)
	}
	return inv
}

// write puts files in a new directory.
func write(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestRanges(t *testing.T) {
	for pattern, want := range map[string]string{
		"ose3-infra[1:2].example.com": "ose3-infra1.example.com ose3-infra2.example.com",
		"n[08:10]:2222":               "n08 n09 n10",
		"n[:2]":                       "n0 n1 n2",
		"n[1:6:2]":                    "n1 n3 n5",
		"[y:B]x":                      "yx zx Ax Bx",
		"r[1:2]n[a:b]":                "r1na r1nb r2na r2nb",
		"n[3:1]":                      "",
		"[2001:db8::1]:22":            "2001:db8::1",
		"2001:db8::1":                 "2001:db8::1",
	} {
		if got := strings.Join(parse(t, "[nodes]\n"+pattern).Hosts("nodes"), " "); got != want {
			t.Errorf("%s = %q, want %q", pattern, got, want)
		}
	}
	if n := len(parse(t, "[nodes]\nn[1:100000]").Hosts("nodes")); n != maxHostsPerPattern {
		t.Errorf("the largest range has %d hosts", n)
	}
}

func TestErrorsHaveAPositionAndNoSecret(t *testing.T) {
	for text, want := range map[string]string{
		"[nodes]\nn pass=a hunter2":                       "hosts:2: word 3 of the host's line is not name=value",
		"[nodes]\n\nn pass='hunter2":                      "hosts:3: a quote is not closed",
		"[nodes]\r\nn pass=hunter2 \\\r\n x=1":            "hosts:2: the line ends in a backslash",
		"[nodes]\npass=hunter2":                           "hosts:2: expected a host, but found a variable",
		"[a:children]\npass=hunter2":                      "hosts:2: expected the name of one group in [a:children]",
		"[nodes]\n[nodes:vars]\nusers={'a':\n 'hunter2'}": "hosts:4: expected name=value in [nodes:vars]",
		"[nodes\nn":                                      "hosts:1: a section must be",
		"[nodes]\n[my nodes]":                            "hosts:2: a section must be",
		"[nodes:var]":                                    "hosts:1: [nodes:var] is of an unknown type",
		"[nodes]\n[node:vars]":                           "hosts:2: [node:vars] is for a group that is not defined",
		"[a:children]\nb":                                "hosts:2: the child group b is not defined",
		"[a:children]\nb\n[b:children]\na":               "hosts:2: the group a is its own descendant",
		"[a:children]\nall":                              "hosts:2: the group all cannot be a child of a",
		"[nodes]\nn[1:100001]":                           "hosts:2: the range expands to more than 100000 hosts",
		"[nodes]\nn[1:999][1:999][1:999]":                "hosts:2: the range expands to more than 100000 hosts",
		"[nodes]\nn[1:99999999999999999999999]":          "hosts:2: the range expands to more than 100000 hosts",
		"[nodes]\n" + strings.Repeat("n[1:100000]\n", 6): "hosts:7: the inventory names more than 500000 hosts",
		"[nodes]\nn[1:2":                                 "hosts:2: a host range has no closing ]",
		"[nodes]\nn[1-2]":                                "hosts:2: a host range must be [first:last]",
		"[nodes]\nn[1:]":                                 "hosts:2: a host range must run from a number to a number",
		"[nodes]\nn[01:100]":                             "hosts:2: a host range with leading zeros",
		"[nodes]\nn[c:a]":                                "hosts:2: a host range of letters runs backwards",
		"[nodes]\nn[1:2:0]":                              "hosts:2: the step of a host range",
		"[nodes]\nn:":                                    "hosts:2: the host's name ends in a colon",
		"nodes:\n  vars:\n    pass: *hunter2":            "hosts:3: an alias has no anchor",
		"nodes:\n  vars:\n    pass: hunter2: x":          "hosts:3: not valid YAML",
		"nodes:\n  hosts:\n  - n":                        "hosts:2: the hosts of nodes must be a mapping",
		"nodes:\n  hosts:\n    n: pass=hunter2":          "hosts:3: expected variables of the form name: value",
		"nodes:\n  hosts:\n---\na: {}":                   "hosts:3: a second YAML document",
		"nodes: &a\n  children:\n    b: *a":              "hosts:1: an alias refers to a value that contains it",
		"{\"_meta\": {\"hostvars\": {\n\"n\": {\"p\": hunter2}}}}": "hosts:2: not valid JSON",
		"$ANSIBLE_VAULT;1.1;AES256\n0123":                          "hosts: encrypted with Ansible Vault",
	} {
		_, err := Parse(strings.NewReader(text), "hosts")
		if err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestEncodingsAndLineEndings(t *testing.T) {
	for _, text := range []string{
		"[nodes]\nn v=\"{'a': 3.10}\"\n",
		"nodes:\n  hosts:\n    n:\n      v: {a: 3.10}\n",
		`{"nodes": {"hosts": {"n": {"v": {"a": 3.10}}}}}`,
		`{"_meta": {"hostvars": {"n": {"v": {"a": 3.10}}}}, "nodes": {"hosts": ["n"]}}`,
	} {
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		for _, saved := range []string{text, "\ufeff" + text, utf16, "\n\n" + text, strings.ReplaceAll(text, "\n", " \r\n"), strings.ReplaceAll(text, "\n", "\r")} {
			v, _ := parse(t, saved).Var("n", "v")
			if diff := cmp.Diff(map[string]any{"a": json.Number("3.10")}, v.Value); diff != "" || !LooksLikeInventory([]byte(saved)) {
				t.Errorf("%q is not recognised, or differs:\n%s", saved, diff)
			}
		}
	}
}

func TestRecognizeRejectsOtherInput(t *testing.T) {
	for _, text := range []string{
		"", "[]", "plain words", `[{"kind": "Node"}]`, "\x1f\x8b\x00[nodes]\n",
		"apiVersion: v1\nkind: ConfigMap\ndata:\n  hosts: |\n    [nodes]\n    n\n",
		"data:\n  hosts: x\nkind: ConfigMap\n",
		"- kind: ConfigMap\n  data: |\n    [nodes]\n",
		`{"apiVersion": "v1", "items": [], "spec": {"hosts": []}}`,
		"[defaults]\ninventory = hosts\n",
	} {
		if LooksLikeInventory([]byte(text)) {
			t.Errorf("%q was taken for an inventory", text)
		}
	}
	const hosts, node = "[nodes]\nn\n", "apiVersion: v1\nkind: Node\n"
	for _, c := range []struct {
		files map[string]string
		want  bool
	}{
		{map[string]string{"hosts": hosts, "README.md": ""}, true},
		{map[string]string{"hosts": hosts, "site.yml": "- hosts: all", "group_vars/all": ""}, true},
		{map[string]string{"hosts": hosts, "nodes.yaml": node}, false},
		{map[string]string{}, false},
	} {
		if got := IsInventory(write(t, c.files)); got != c.want {
			t.Errorf("IsInventory(%v) = %v", c.files, got)
		}
	}
}

func TestVault(t *testing.T) {
	dir := write(t, map[string]string{
		"hosts":                      "[nodes]\nn\n",
		"group_vars/nodes/main.yml":  "v: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  0123\n",
		"group_vars/nodes/vault.yml": "$ANSIBLE_VAULT;1.1;AES256\n0123\n",
	})
	inv, err := Read(dir)
	if err != nil {
		t.Fatal(err)
	}
	if v, _ := inv.Var("n", "v"); !IsUnresolved(v.Value) || len(inv.Encrypted) != 1 {
		t.Errorf("got %v, and the encrypted files %v", v, inv.Encrypted)
	}
}

func TestEdits(t *testing.T) {
	host := func(name string) Assignment {
		return Assignment{Host: name, Name: "openshift_node_group_name", Value: "infra", Group: "nodes"}
	}
	shared := Assignment{Host: "a", Name: "s", Value: map[string]any{"k": "true"}, Group: "nodes", Shared: true}
	const v = "openshift_node_group_name"
	for name, c := range map[string]struct {
		before, after string
		assignments   []Assignment
	}{
		"a line is changed in place": {"[nodes]\n  a " + v + "=x openshift_ip=1\n", "[nodes]\n  a " + v + "='infra' openshift_ip=1\n", []Assignment{host("a")}},
		"under the group asked for":  {"[etcd]\na\n[nodes]\na\n[lb]\na\n", "[etcd]\na\n[nodes]\na " + v + "='infra'\n[lb]\na\n", []Assignment{host("a")}},
		"a password is not repeated": {"[nodes]\na pw=1\n", "[nodes]\na pw=1\na " + v + "='infra'\n", []Assignment{host("a")}},
		"a comment is not repeated":  {"[nodes]\na # pw\n", "[nodes]\na # pw\na " + v + "='infra'\n", []Assignment{host("a")}},
		"a whole range":              {"[nodes]\n[a:b] " + v + "=x\n", "[nodes]\n[a:b] " + v + "='infra'\n", []Assignment{host("a"), host("b")}},
		"part of a range":            {"[nodes]\n[a:b] " + v + "=x\n", "[nodes]\n[a:b] " + v + "=x\nb " + v + "='infra'\n", []Assignment{host("b")}},
		"a group's variable":         {"[nodes]\na\n[all:vars]\ns=1\n", "[nodes]\na\n[all:vars]\ns={'k': 'true'}\n", []Assignment{shared}},
		"a section is added":         {"[nodes]\na\n", "[nodes]\na\n[all:vars]\ns={'k': 'true'}\n", []Assignment{shared}},
		"YAML": {
			"nodes:\n  hosts:\n    a:\n    '[b:c]':\n      x: 1\n  vars:\n    s:\n    - 1\n\n    t: 2\n",
			"nodes:\n  hosts:\n    a:\n      " + v + ": 'infra'\n    '[b:c]':\n      x: 1\n    c:\n      " + v + ": 'infra'\n  vars:\n    s: {'k': 'true'}\n\n    t: 2\n",
			[]Assignment{host("a"), host("c"), shared},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := apply(c.before, parse(t, c.before).Edits(c.assignments...))
			if diff := cmp.Diff(c.after, got); diff != "" {
				t.Error(diff)
			}
			for _, a := range c.assignments {
				if v, _ := parse(t, got).Var(a.Host, a.Name); !cmp.Equal(v.Value, a.Value) {
					t.Errorf("%s reads back as %v", a.Name, v.Value)
				}
			}
		})
	}
	for _, text := range []string{
		"nodes:\n  hosts:\n    a: &a\n      x: 1\n    b: *a\n",
		"nodes: {hosts: {a: {}}}",
		`{"_meta": {"hostvars": {}}, "nodes": {"hosts": ["a"]}}`,
	} {
		want := []Edit{{File: "hosts", For: "a", Text: []string{v + ": 'infra'"}}}
		if diff := cmp.Diff(want, parse(t, text).Edits(host("a"))); diff != "" {
			t.Errorf("%q is not left to be changed by hand:\n%s", text, diff)
		}
	}
}
