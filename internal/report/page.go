package report

import (
	"cmp"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// page is a buffer that indents, wraps and aligns text for a terminal. It knows nothing about the text's subject.
type page struct {
	terminal Terminal
	width    int
	text     strings.Builder
}

func (t Terminal) newPage() *page {
	return &page{terminal: t, width: min(cmp.Or(t.Width, MaxWidth), MaxWidth)}
}

func (p *page) flush() error {
	_, err := io.WriteString(p.terminal.Out, p.text.String())
	return err
}

// line adds one line without wrapping it. Neighbouring spans of one style share their colour codes.
func (p *page) line(spans ...span) {
	var b strings.Builder
	for _, same := range lists.GroupAdjacent(spans, func(s span) style { return s.style }) {
		text := strings.Join(lists.Map(same, func(s span) string { return s.text }), "")
		b.WriteString(p.terminal.colorize(span{text, same[0].style}))
	}
	p.text.WriteString(strings.TrimRight(b.String(), " ") + "\n")
}

// blankLine adds an empty line, unless the page is empty or already ends with one.
func (p *page) blankLine() {
	if text := p.text.String(); strings.TrimSpace(text) != "" && !strings.HasSuffix(text, "\n\n") {
		p.line()
	}
}

func (p *page) heading(title string) {
	p.blankLine()
	p.line(bold.span(title))
}

// wordPattern treats text between backticks as one word, so that a command is never split over two lines.
var wordPattern = regexp.MustCompile("(?:`[^`]*`|[^ ])+")

// wrap adds the prefix and then the words of the body. Further lines are indented by the width of the prefix.
func (p *page) wrap(prefix []span, body ...span) {
	indent := width(prefix...)
	line := slices.Clone(prefix)
	lineWidth := indent
	for _, s := range body {
		for _, text := range wordPattern.FindAllString(s.text, -1) {
			word := span{text, s.style}
			switch {
			case lineWidth == indent: // The first word of a line needs no space before it.
			case lineWidth+1+width(word) > p.width:
				p.line(line...)
				line = []span{spaces(indent)}
				lineWidth = indent
			default:
				line = append(line, span{" ", line[len(line)-1].style})
				lineWidth++
			}
			line = append(line, word)
			lineWidth += width(word)
		}
	}
	p.line(line...)
}

func (p *page) paragraph(indent int, body ...span) { p.wrap([]span{spaces(indent)}, body...) }

func (p *page) bullet(indent int, symbol span, body ...span) {
	p.wrap([]span{spaces(indent), symbol, spaces(1)}, body...)
}

// labeled adds a paragraph beside a label, which is padded to the width of its column.
func (p *page) labeled(label span, column int, body ...span) {
	p.wrap(append([]span{spaces(2)}, padded(label, column)...), body...)
}

// list adds a bulleted list of sentences.
func (p *page) list(texts []string) {
	for _, text := range texts {
		p.bullet(2, symbolItem, plain.span(sentence(text)))
	}
}

// listSection adds a list under a heading, unless the list is empty.
func (p *page) listSection(title string, texts []string) {
	if len(texts) > 0 {
		p.heading(title)
		p.list(texts)
	}
}

// fix adds a Fix beside a label, as one sequence of steps.
func (p *page) fix(label string, fix finding.Fix) {
	if len(fix) > 0 {
		p.fixLines(2, label, fix.Lines())
	}
}

// fixLines adds text and commands beside a label. Commands are not wrapped, so that they can be pasted.
func (p *page) fixLines(indent int, label string, lines []finding.FixLine) {
	prefix := []span{spaces(indent), faint.span(label)}
	continued := []span{spaces(indent + len(label))}
	for _, part := range lines {
		if part.Command != nil {
			p.line(append(prefix, accent.span(part.String()))...)
			prefix = continued
		}
		for line := range strings.Lines(part.Text) {
			p.wrap(prefix, plain.span(strings.TrimSpace(line)))
			prefix = continued
		}
	}
}

func (p *page) hints(hints ...Hint) {
	for _, hint := range hints {
		p.paragraph(2, plain.span(hint.Text))
		if len(hint.Command) > 0 {
			p.line(spaces(4), accent.span(phrase.Command(hint.Command...)))
		}
	}
}

// table aligns rows that all have the same number of cells. The last column wraps, unless too little width is left for it.
func (p *page) table(indent int, rows [][]span) {
	const gutter, minWrapWidth = 2, 28
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], width(cell)+gutter)
		}
	}
	for _, row := range rows {
		prefix := []span{spaces(indent)}
		last := len(row) - 1
		for i, cell := range row[:last] {
			prefix = append(prefix, padded(cell, widths[i])...)
		}
		if p.width-width(prefix...) < minWrapWidth {
			p.line(append(prefix, row[last])...)
		} else {
			p.wrap(prefix, row[last])
		}
	}
}

// tableRows returns a row of column titles followed by a row for each item.
func tableRows[T any](items []T, row func(T) []span, titles ...string) [][]span {
	return append([][]span{lists.Map(titles, faint.span)}, lists.Map(items, row)...)
}

// withoutEmptyColumns drops the columns that have only dashes under their title.
func withoutEmptyColumns(rows [][]span) [][]span {
	for column := range slices.Backward(rows[0]) {
		if !slices.ContainsFunc(rows[1:], func(row []span) bool { return row[column].text != emptyCell }) {
			rows = lists.Map(rows, func(row []span) []span { return slices.Delete(row, column, column+1) })
		}
	}
	return rows
}

// emptyCell is the text of a table cell that has no value.
const emptyCell = "-"

func orDash(text string) string { return cmp.Or(text, emptyCell) }

func spaces(n int) span { return plain.span(strings.Repeat(" ", max(n, 0))) }

func padded(s span, column int) []span { return []span{s, spaces(column - width(s))} }

func width(spans ...span) (n int) {
	for _, s := range spans {
		n += utf8.RuneCountInString(s.text)
	}
	return n
}

// sentence ends a clause with a full stop. It does not capitalize the clause, whose first word may be a name.
func sentence(clause string) string {
	if last, _ := utf8.DecodeLastRuneInString(clause); clause == "" || strings.ContainsRune(".?!:", last) {
		return clause
	}
	return clause + "."
}
