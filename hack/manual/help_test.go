package manual_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/infranodes/oc-infra/hack/manual"
	"github.com/infranodes/oc-infra/internal/cli"
)

// TestCommandsPage keeps the help of every command in docs/commands.md.
func TestCommandsPage(t *testing.T) {
	table, sections := "## All commands\n\n| Command | Purpose |\n|---|---|\n", ""
	commands := regexp.MustCompile(`(?m)^  ([a-z]+)  +([A-Z].*)$`).FindAllStringSubmatch(ocInfra(t, "--help"), -1)
	if len(commands) == 0 {
		t.Fatal("the help lists no commands")
	}
	for _, match := range commands {
		if name, purpose := match[1], match[2]; name != "help" {
			table += fmt.Sprintf("| [`%s`](#%[1]s) | %s |\n", name, purpose)
			sections += fmt.Sprintf("\n## %s\n\n```text\n%s\n```\n", name, withoutLastParagraph(ocInfra(t, name, "--help")))
		}
	}
	manual.Load(t, root, "docs/commands.md").CheckGenerated(t, table+sections, *update)
}

// withoutLastParagraph drops the remark about the connection flags, with which the help of every command ends.
func withoutLastParagraph(help string) string {
	return help[:strings.LastIndex(help, "\n\n")]
}

// ocInfra runs a command that needs no cluster, and returns its standard output.
func ocInfra(t *testing.T, args ...string) string {
	t.Helper()
	streams, _, stdout, stderr := genericiooptions.NewTestIOStreams()
	if code := cli.Run(t.Context(), append([]string{"oc-infra"}, args...), streams); code != 0 {
		t.Fatalf("oc infra %s exited with %d: %s", strings.Join(args, " "), code, stderr)
	}
	return stdout.String()
}
