package e2e

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"
	corev1 "k8s.io/api/core/v1"
)

func statusFollowsChanges(t *testing.T, s *testCluster) {
	node := &corev1.Node{ObjectMeta: named("", s.nodes(t)[0].Name)}
	watch := s.run(t, "status", "-w", "-l", "example.com/watched", "-o", `jsonpath=[{.nodes[*].name}]{"\n"}`)
	for _, change := range []struct{ label, want string }{
		{`null`, "[]\n"}, {`"yes"`, "[]\n[" + node.Name + "]\n"}, {`null`, "[]\n[" + node.Name + "]\n[]\n"},
	} {
		s.patch(t, node, `{"metadata": {"labels": {"example.com/watched": `+change.label+`}}}`)
		eventually(t, "the watch has printed "+change.want, func() bool { return watch.stdout.String() == change.want })
	}
	must(t, watch.cmd.Process.Signal(os.Interrupt))
	watch.exits(t, 0)
}

// terminalShowsStages applies a cluster that needs no change, which passes through the stages without a write.
func terminalShowsStages(t *testing.T, s *testCluster) {
	screen := func(args ...string) string {
		display, terminal, err := pty.Open()
		must(t, err)
		defer display.Close()
		p := prepare(t, s.Kubeconfig, filepath.Join(pluginDir, "oc-infra"), withLongGrace("apply", args...)...)
		p.cmd.Stderr, p.cmd.Env = terminal, append(p.cmd.Env, "NO_COLOR=1")
		p.start(t)
		must(t, terminal.Close())
		text, _ := io.ReadAll(display) // The read fails when the process has closed the terminal.
		p.exits(t, 0)
		return string(text)
	}
	const detail = "components router/default:"
	if text := screen(); len(regexp.MustCompile(`✓ components +nothing to change`).FindAllString(text, -1)) != 1 || strings.Contains(text, "✓ "+detail) {
		t.Errorf("want one line for the components, got\n%s", text)
	}
	if text := screen("-v"); !strings.Contains(text, "✓ "+detail) {
		t.Errorf("want a line for the router, got\n%s", text)
	}
}
