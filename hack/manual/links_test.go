package manual_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/infranodes/oc-infra/hack/manual"
)

var (
	link        = regexp.MustCompile(`\]\(([^)#\s]*)#?([^)\s]*)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

// TestLinks checks that every link leads to a file and a heading that exist, and that the README links to every page.
func TestLinks(t *testing.T) {
	pages := manual.LoadAll(t, root)
	anchors := map[string][]string{}
	for _, page := range pages {
		for _, match := range heading.FindAllStringSubmatch(page.Prose(), -1) {
			anchors[page.Name] = append(anchors[page.Name], anchorOf(match[1]))
		}
	}
	inReadme := []string{"README.md"}
	for _, page := range pages {
		for _, match := range link.FindAllStringSubmatch(page.Prose(), -1) {
			target, anchor := page.Name, match[2]
			if strings.Contains(match[1], "://") {
				continue
			} else if match[1] != "" {
				target = filepath.Join(filepath.Dir(page.Name), match[1])
			}
			if _, err := os.Stat(filepath.Join(root, target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", page.Name, target)
			} else if anchor != "" && !slices.Contains(anchors[target], anchor) {
				t.Errorf("%s links to %s#%s, which is not a heading", page.Name, target, anchor)
			}
			if page.Name == "README.md" {
				inReadme = append(inReadme, target)
			}
		}
	}
	for _, page := range pages {
		if strings.HasPrefix(page.Name, "docs/") && !slices.Contains(inReadme, page.Name) {
			t.Errorf("README.md does not link to %s", page.Name)
		}
	}
}

// anchorOf returns the anchor that GitHub gives to a heading.
func anchorOf(title string) string {
	return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title), ""), " ", "-")
}
