package finding

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/infranodes/oc-infra/internal/cluster"
)

func TestOnlyARuleThatOffersCommandsEmitsOne(t *testing.T) {
	resolve := Resolve("Uncordon it.", Command("oc", "adm", "uncordon", "a"))
	offers := Rule{Name: "r"}.WithCommands()
	for name, tc := range map[string]struct {
		rule Rule
		fix  Fix
		want string
	}{
		"alternatives": {offers, resolve.Or(Advice("Wait.")), `"fix":"Uncordon it.\noc adm uncordon a\nOr: Wait.",` +
			`"fixes":[{"summary":"Uncordon it.","command":["oc","adm","uncordon","a"]},{"summary":"Wait."}]}`},
		"another rule": {Rule{}, resolve, `"fixes":[{"summary":"Uncordon it.\noc adm uncordon a"}]}`},
		"a first step": {offers, Advice("Ask.").Then(resolve), `"fixes":[{"summary":"Ask.\nUncordon it.\noc adm uncordon a"}]}`},
		"two commands": {offers, Resolve("Do.", Command("oc", "a").Run("oc", "b")), `"fixes":[{"summary":"Do.\noc a\noc b"}]}`},
		"no fix":       {offers, nil, `"fixes":[{"summary":"Read what the rule checks and why:\noc infra explain r"}]}`},
	} {
		text, err := json.Marshal(tc.rule.On(cluster.Ref{}, "", tc.fix))
		if err != nil || !strings.HasSuffix(string(text), tc.want) {
			t.Errorf("%s: got %s (%v), want it to end with %s", name, text, err, tc.want)
		}
	}
}

func TestMapCommandsChangesEveryCommandOfACopy(t *testing.T) {
	fix := Resolve("Do.", Command("oc", "a")).Or(Advice("See `oc b` and `key: value`:").Run("oc", "c"))
	before := fix.String()
	got := fix.MapCommands(func(argv []string) []string { return append(argv, "--as", "x y") })
	if want := "Do.\noc a --as 'x y'\nOr: See `oc b --as 'x y'` and `key: value`:\noc c --as 'x y'"; got.String() != want || fix.String() != before {
		t.Errorf("got %q from %q, want %q", got, fix, want)
	}
}
