// Package htmlpage writes an audit, a plan or the savings as one self-contained HTML page that has no script and loads nothing.
package htmlpage

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"

	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/result"
)

var (
	//go:embed assets/*.tmpl
	assets embed.FS
	//go:embed assets/page.css
	css string
)

// stylesheet has no carriage returns. Git may add them on Windows, and a browser drops them before it checks the hash.
var stylesheet = strings.ReplaceAll(css, "\r", "")

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(functions()).ParseFS(assets, "assets/*.tmpl"))
})

// Audit writes the page for one cluster.
func Audit(w io.Writer, a *result.Audit) error { return write(w, "audit", newAuditView(a, "")) }

// Fleet writes the page for many clusters.
func Fleet(w io.Writer, r *result.Fleet) error { return write(w, "fleet", newFleetView(r)) }

// Plan writes the page for a plan. The overview describes the cluster as it will be after the plan.
func Plan(w io.Writer, p *result.Plan, after overview.Overview) error {
	return write(w, "plan", newPlanView(p, after))
}

// write outputs the whole page or nothing, because a page that ends before its findings would look like a passed audit.
func write(w io.Writer, name string, view any) error {
	var page bytes.Buffer
	if err := templates().ExecuteTemplate(&page, name, view); err != nil {
		return fmt.Errorf("rendering the %s page: %w", name, err)
	}
	_, err := page.WriteTo(w)
	return err
}

// contentSecurityPolicy allows the embedded stylesheet and nothing else. It also forbids style attributes, which is why
// the bars are drawn in SVG.
func contentSecurityPolicy() string {
	sum := sha256.Sum256([]byte(stylesheet))
	return "default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
