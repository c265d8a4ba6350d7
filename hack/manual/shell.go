package manual

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// Shell runs the commands of pages with bash, in a directory that has a copy of examples/ and config/.
type Shell struct {
	// If Cluster is true, only the blocks that need a cluster run. If it is false, only the other blocks run.
	Cluster bool
	// Update rewrites the output that a page shows, where it differs.
	Update bool
	// Env is the whole environment of a command.
	Env []string
	// Prepare, if set, is called before each command starts.
	Prepare func(*testing.T, *exec.Cmd)
	// Varying, if set, matches the parts of the output that differ from run to run. They are not compared.
	Varying *regexp.Regexp

	root, dir string
}

// NewShell returns a Shell for the repository at root. Its commands use kubeconfig as their only kubeconfig, and they
// look for programs in binDir first.
func NewShell(t *testing.T, root, binDir, kubeconfig string) *Shell {
	t.Helper()
	s := &Shell{root: root, dir: t.TempDir()}
	s.Env = []string{"KUBECONFIG=" + kubeconfig, "HOME=" + t.TempDir(), "PATH=" + binDir + ":" + os.Getenv("PATH"), "TZ=UTC"}
	for _, dir := range []string{"examples", "config"} {
		if err := os.CopyFS(filepath.Join(s.dir, dir), os.DirFS(filepath.Join(root, dir))); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

// Run goes through a page from top to bottom. It saves each YAML block that names a file, and runs the commands.
func (s *Shell) Run(t *testing.T, p *Page) {
	t.Helper()
	// lines collects the page with the current output of its commands. It covers p.lines[:copied] so far.
	var lines []string
	copied := 0
	for _, b := range p.Blocks {
		if name := b.fileName(); name != "" {
			s.writeFile(t, name, strings.Join(b.Body, "\n")+"\n")
		}
		if b.Language != "console" || b.NeedsCluster() != s.Cluster {
			continue
		}
		lines = append(lines, p.lines[copied:b.Line]...)
		copied = b.Line + len(b.Body)
		for _, c := range b.Commands() {
			if _, skip := CannotRun[c.Text]; !skip {
				s.check(t, p, b, c)
			}
			lines = slices.Concat(lines, []string{c.line}, c.output)
		}
	}
	lines = append(lines, p.lines[copied:]...)
	if s.Update && !slices.Equal(lines, p.lines) {
		p.save(t, lines)
	}
}

// check runs a command, and compares its exit code and its output with the page. With Update, it replaces c.output.
func (s *Shell) check(t *testing.T, p *Page, b *Block, c *Command) {
	t.Helper()
	output, code := s.execute(t, c.Text)
	if code != c.exitCode {
		t.Fatalf("%s:%d: %s exited with %d, want %d:\n%s", p.Name, b.Line, c.Text, code, c.exitCode, output)
	}
	if len(c.output) == 0 {
		return
	}
	got, err := excerpt(output, b.excerpt)
	if err != nil {
		t.Errorf("%s:%d: %s: %v:\n%s", p.Name, b.Line, c.Text, err, output)
		return
	}
	diff := cmp.Diff(s.withoutVarying(c.output), s.withoutVarying(got))
	switch {
	case diff == "":
	case s.Update:
		c.output = got
	default:
		t.Errorf("%s:%d: the output of %s has changed; run this test with -update (-page +output):\n%s", p.Name, b.Line, c.Text, diff)
	}
}

func (s *Shell) execute(t *testing.T, command string) (output string, exitCode int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-o", "pipefail", "-c", command)
	cmd.Dir = s.dir
	cmd.Env = slices.Clone(s.Env)
	cmd.WaitDelay = time.Second
	if strings.HasPrefix(command, "go ") || strings.HasPrefix(command, "make ") {
		// These commands build from the source with the user's Go caches, but must install into a temporary directory.
		cmd.Dir = s.root
		cmd.Env = append(os.Environ(), "GOBIN="+t.TempDir(), "PREFIX="+t.TempDir(), "KUBECONFIG="+os.DevNull)
	}
	if s.Prepare != nil {
		s.Prepare(t, cmd)
	}
	began := time.Now()
	text, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	t.Logf("%.1fs $ %s\n%s", time.Since(began).Seconds(), command, text)
	return string(text), cmd.ProcessState.ExitCode()
}

// withoutVarying returns output without the parts that vary. Those parts may change the width of a column or the
// place of a line break, so it drops the white space too.
func (s *Shell) withoutVarying(lines []string) []string {
	if s.Varying == nil {
		return lines
	}
	return strings.Fields(s.Varying.ReplaceAllString(strings.Join(lines, "\n"), "*"))
}

func (s *Shell) writeFile(t *testing.T, name, text string) {
	t.Helper()
	path := filepath.Join(s.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}
