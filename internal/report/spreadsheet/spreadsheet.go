// Package spreadsheet writes subscription counts and savings as CSV.
package spreadsheet

import (
	"encoding/csv"
	"io"
	"strings"
	"time"
	"unicode"
)

type column[R any] struct {
	name string
	cell func(R) string
}

func write[R any](w io.Writer, columns []column[R], rows []R) error {
	records := make([][]string, 1+len(rows))
	for _, column := range columns {
		records[0] = append(records[0], column.name)
		for i, r := range rows {
			records[i+1] = append(records[i+1], escapeFormulas(column.cell(r)))
		}
	}
	return csv.NewWriter(w).WriteAll(records)
}

// escapeFormulas adds the apostrophe that keeps a spreadsheet from evaluating a cell as a formula. In some locales a
// semicolon starts a new cell, so the text after each semicolon is escaped too.
func escapeFormulas(cell string) string {
	cell = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, cell)
	pieces := strings.Split(cell, ";")
	for i, piece := range pieces {
		// Full-width signs start a formula in East Asian locales.
		if strings.IndexAny(strings.TrimLeft(piece, ` "`), "=+-@＝＋－＠") == 0 {
			pieces[i] = "'" + piece
		}
	}
	return strings.Join(pieces, ";")
}

func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.RFC3339)
}
