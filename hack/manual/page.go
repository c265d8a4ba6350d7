// Package manual checks the README and docs/ against the code.
//
// It runs the commands in the Markdown, and rewrites the generated parts of the reference pages. Only tests import it.
// CONTRIBUTING.md describes the conventions that a page must follow.
package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Page is a Markdown file.
type Page struct {
	// Name is the file's path in the repository, such as docs/audit.md.
	Name   string
	Blocks []*Block

	path  string
	lines []string
}

// Block is a fenced code block.
type Block struct {
	Language string
	// Line is the number of the line that opens the block.
	Line int
	Body []string

	// excerpt is the text of an "<!-- output: ... -->" comment on the line above the block.
	excerpt string
}

var (
	excerptComment = regexp.MustCompile(`^<!-- output: (.+) -->$`)
	fileComment    = regexp.MustCompile(`^# ([\w/-]+\.yaml)$`)
)

// Load reads a page. root is the top of the repository.
func Load(t testing.TB, root, name string) *Page {
	t.Helper()
	p := &Page{Name: name, path: filepath.Join(root, name)}
	text, err := os.ReadFile(p.path)
	if err != nil {
		t.Fatal(err)
	}
	p.lines = strings.Split(string(text), "\n")
	var open *Block
	for i, line := range p.lines {
		language, isFence := strings.CutPrefix(line, "```")
		switch {
		case isFence && open == nil:
			open = &Block{Language: language, Line: i + 1}
			if match := excerptComment.FindStringSubmatch(p.lines[max(i-1, 0)]); match != nil {
				open.excerpt = match[1]
			}
		case isFence:
			p.Blocks = append(p.Blocks, open)
			open = nil
		case open != nil:
			open.Body = append(open.Body, line)
		case strings.HasPrefix(strings.TrimSpace(line), "```"):
			t.Errorf("%s:%d: do not indent a code block, or its commands are not tested", name, i+1)
		}
	}
	if open != nil {
		t.Fatalf("%s:%d: the code block is not closed", name, open.Line)
	}
	return p
}

// LoadAll reads the Markdown files at the top of the repository and in docs/.
func LoadAll(t testing.TB, root string) []*Page {
	t.Helper()
	var pages []*Page
	for _, dir := range []string{".", "docs"} {
		entries, err := os.ReadDir(filepath.Join(root, dir))
		if err != nil {
			t.Fatal(err)
		}
		for _, entry := range entries {
			if strings.HasSuffix(entry.Name(), ".md") {
				pages = append(pages, Load(t, root, filepath.Join(dir, entry.Name())))
			}
		}
	}
	return pages
}

// ForContributors reports whether the page is about working on oc-infra. The commands of such a page run tests and
// benchmarks, so no test runs them.
func (p *Page) ForContributors() bool {
	return slices.Contains([]string{
		"CONTRIBUTING.md", "docs/adding-a-component.md", "docs/architecture.md", "docs/lab.md", "docs/performance.md", "docs/testing.md",
		"docs/releasing.md",
	}, p.Name)
}

// Prose returns the page without its code blocks.
func (p *Page) Prose() string {
	lines := slices.Clone(p.lines)
	for _, b := range p.Blocks {
		clear(lines[b.Line-1 : b.Line+len(b.Body)+1])
	}
	return strings.Join(lines, "\n")
}

// fileName returns the name in the first line of a YAML block, such as "# layout.yaml", or "" if there is none.
func (b *Block) fileName() string {
	if b.Language == "yaml" && len(b.Body) > 0 {
		if match := fileComment.FindStringSubmatch(b.Body[0]); match != nil {
			return match[1]
		}
	}
	return ""
}

// Generated returns the part of the page that a test generates.
func (p *Page) Generated(t testing.TB) string {
	t.Helper()
	start, end := p.generatedRange(t)
	return strings.TrimSpace(strings.Join(p.lines[start:end], "\n"))
}

// CheckGenerated fails the test if the generated part of the page is not want. With update, it rewrites that part.
func (p *Page) CheckGenerated(t testing.TB, want string, update bool) {
	t.Helper()
	want = strings.TrimSpace(want)
	diff := cmp.Diff(p.Generated(t), want)
	switch {
	case diff == "":
	case update:
		start, end := p.generatedRange(t)
		p.save(t, slices.Concat(p.lines[:start], []string{"", want, ""}, p.lines[end:]))
	default:
		t.Errorf("%s is out of date; run make generate (-page +code):\n%s", p.Name, diff)
	}
}

func (p *Page) generatedRange(t testing.TB) (start, end int) {
	t.Helper()
	start = slices.IndexFunc(p.lines, func(line string) bool { return strings.HasPrefix(line, "<!-- Generated ") })
	end = slices.Index(p.lines, "<!-- End of the generated part. -->")
	if start < 0 || end < start {
		t.Fatalf("%s lacks the comments that mark its generated part", p.Name)
	}
	return start + 1, end
}

func (p *Page) save(t testing.TB, lines []string) {
	t.Helper()
	if err := os.WriteFile(p.path, []byte(strings.Join(lines, "\n")), 0o644); err != nil {
		t.Fatal(err)
	}
}
