package report

import (
	"strings"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/explain"
)

// Field prints a field of the layout in the form of oc explain. With recursive, it lists the fields at every depth, without
// their descriptions.
func (t Terminal) Field(f explain.Field, recursive bool) error {
	p := t.newPage()
	p.line(bold.span("GROUP:"), spaces(6), plain.span(v1alpha1.GroupVersion.Group))
	p.line(bold.span("KIND:"), spaces(7), plain.span(v1alpha1.Kind))
	p.line(bold.span("VERSION:"), spaces(4), plain.span(v1alpha1.GroupVersion.Version))
	if f.Name != "" {
		p.blankLine()
		p.line(append([]span{bold.span("FIELD:"), spaces(1)}, fieldTitle(f)...)...)
	}
	p.heading("DESCRIPTION:")
	addFieldText(p, f)
	if len(f.Fields) > 0 {
		p.heading("FIELDS:")
	}
	if recursive {
		addFieldTree(p, f.Fields, 2)
		return p.flush()
	}
	for i, child := range f.Fields {
		if i > 0 {
			p.blankLine()
		}
		p.line(append([]span{spaces(2)}, fieldTitle(child)...)...)
		addFieldText(p, child)
	}
	return p.flush()
}

func fieldTitle(f explain.Field) []span {
	title := []span{accent.span(f.Name), faint.span(" <" + f.Type + ">")}
	if f.Required {
		title = append(title, caution.span(" -required-"))
	}
	return title
}

func addFieldText(p *page, f explain.Field) {
	const indent = 4
	for paragraph := range strings.SplitSeq(f.Description, "\n\n") {
		if paragraph != "" {
			p.paragraph(indent, plain.span(paragraph))
		}
	}
	if len(f.Enum) > 0 {
		p.paragraph(indent, faint.span("Values:"), plain.span(strings.Join(f.Enum, ", ")))
	}
	if f.Default != "" {
		p.paragraph(indent, faint.span("Default:"), plain.span(f.Default))
	}
}

func addFieldTree(p *page, fields []explain.Field, indent int) {
	for _, f := range fields {
		p.line(append([]span{spaces(indent)}, fieldTitle(f)...)...)
		addFieldTree(p, f.Fields, indent+2)
	}
}
