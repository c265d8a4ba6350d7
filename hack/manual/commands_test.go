package manual_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/infranodes/oc-infra/hack/manual"
	"github.com/infranodes/oc-infra/internal/cli"
)

const root = "../.."

var update = flag.Bool("update", false, "rewrite the generated parts of the manual, and the output that it shows")

// TestMain lets the test binary serve as oc-infra, so that the product is linked only once.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "oc-infra" {
		os.Exit(cli.Main())
	}
	os.Exit(m.Run())
}

// fakeOC does the one thing that the offline commands need oc for, which is to start the plugin.
const fakeOC = `#!/bin/sh
[ "$1" = infra ] && shift && exec oc-infra "$@"
`

// TestOfflineCommands runs the commands that need no cluster. lab/manual runs the others.
func TestOfflineCommands(t *testing.T) {
	bin := t.TempDir()
	self, err := os.Executable()
	must(t, err)
	must(t, os.Symlink(self, filepath.Join(bin, "oc-infra")))
	must(t, os.WriteFile(filepath.Join(bin, "oc"), []byte(fakeOC), 0o700))
	for _, page := range userPages(t) {
		t.Run(page.Name, func(t *testing.T) {
			shell := manual.NewShell(t, root, bin, filepath.Join(bin, "no-kubeconfig"))
			shell.Update = *update
			shell.Run(t, page)
		})
	}
}

func TestNoCommandEscapesTheTests(t *testing.T) {
	var commands []string
	for _, page := range userPages(t) {
		for _, block := range page.Blocks {
			switch block.Language {
			case "console":
				if len(block.Body) == 0 || !strings.HasPrefix(block.Body[0], "$ ") {
					t.Errorf("%s:%d: a console block must start with a command", page.Name, block.Line)
				}
			case "yaml", "json", "text":
			default:
				t.Errorf("%s:%d: mark the block as console if it has commands, or else as yaml, json or text", page.Name, block.Line)
			}
			for _, command := range block.Commands() {
				commands = append(commands, command.Text)
			}
		}
	}
	for command := range manual.CannotRun {
		if !slices.Contains(commands, command) {
			t.Errorf("no page has the command %q any more; remove it from CannotRun", command)
		}
	}
}

// A command in a sentence often has placeholders and cannot be run, but its name and its flags must exist.
func TestInlineCommands(t *testing.T) {
	inline := regexp.MustCompile("`oc infra ([a-z]+)([^`]*)`")
	flags := regexp.MustCompile(` --?[a-z][a-z-]*`)
	for _, page := range manual.LoadAll(t, root) {
		for _, match := range inline.FindAllStringSubmatch(page.Prose(), -1) {
			help := ocInfra(t, match[1], "--help") + ocInfra(t, "--help")
			for _, name := range flags.FindAllString(match[2], -1) {
				if !regexp.MustCompile(name + `[ ,]`).MatchString(help) {
					t.Errorf("%s: %s has no flag%s", page.Name, match[0], name)
				}
			}
		}
	}
}

func userPages(t *testing.T) []*manual.Page {
	return slices.DeleteFunc(manual.LoadAll(t, root), (*manual.Page).ForContributors)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
