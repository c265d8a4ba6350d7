package phrase_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/infranodes/oc-infra/internal/phrase"
)

func TestCommandQuotesEveryArgument(t *testing.T) {
	words := []string{"plain", "", "two words", "it's", "$(echo no)", "`echo no`", "a;b", "*", "~", `{"spec":null}`, "line\nbreak"}
	out, err := exec.CommandContext(t.Context(), "sh", "-c", `printf '%s|' `+phrase.Command(words...)).Output()
	if want := strings.Join(words, "|") + "|"; err != nil || string(out) != want {
		t.Errorf("got %q, %v; want %q", out, err, want)
	}
}

func TestSome(t *testing.T) {
	for items, want := range map[string]string{"": "", "a": "a", "a b": "a and b", "a b c d": "a, b, c and d", "a b c d e": "a, b, c and 2 more"} {
		if got := phrase.ShortList(strings.Fields(items)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSuggest(t *testing.T) {
	known := []string{"router", "registry", "monitoring", "machines", "machineSets", "dns"}
	for word, want := range map[string]string{
		"Router": "router", "ruoter": "router", "routers": "router", "rgeistry": "registry", "monitor": "",
		"machine_sets": "machineSets", "machineset": "machineSets", "machine": "machines", "DNS": "dns", "gitops": "", "x": "", "": "",
	} {
		if got := phrase.Suggest(word, known); got != want {
			t.Errorf("Suggest(%q) = %q, want %q", word, got, want)
		}
	}
}
