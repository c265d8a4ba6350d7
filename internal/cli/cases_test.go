package cli_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Each file under testdata/cases describes a situation, the command to run on it, and the expected result.
const casesDir = "testdata/cases"

var caseCommand = regexp.MustCompile(`(?m)^# Run: oc-infra (.+)$`)

// caseArgs returns the command line that a case names, followed by more arguments.
func caseArgs(t *testing.T, name string, more ...string) []string {
	t.Helper()
	match := caseCommand.FindStringSubmatch(read(t, filepath.Join(casesDir, name)))
	if match == nil {
		t.Fatalf("%s names no command", name)
	}
	return append(strings.Fields(match[1]), more...)
}

// wantAll fails unless the text contains every one of the parts.
func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// wantNone fails if the text contains any of the parts.
func wantNone(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q must not be in:\n%s", part, text)
		}
	}
}

func TestHandBuiltClusterNeedsNothing(t *testing.T) {
	t.Parallel()
	const base = casesDir + "/field/base/hand-built.yaml"
	wantAll(t, run(t, succeeds, "audit", "--from", base, "--fail-on", "warning"), "No problems found")
	if p := planOf(t, succeeds, "--from", base); len(p.Steps) > 0 {
		t.Errorf("the plan has steps: %v", p.Steps)
	}
}
