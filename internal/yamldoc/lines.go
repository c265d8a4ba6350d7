package yamldoc

import (
	"slices"
	"strings"
)

func splitLines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(newlines.Replace(text), "\n"), "\n")
}

func isBlank(line string) bool { return strings.Trim(line, " \t") == "" }

func isCommentOrBlank(line string) bool {
	return isBlank(line) || strings.HasPrefix(strings.TrimLeft(line, " \t"), "#")
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func spaces(n int) string { return strings.Repeat(" ", n) }

// addIndent indents lines by a number of columns. A negative number removes indentation, down to none.
func addIndent(lines []string, by int) []string {
	moved := slices.Clone(lines)
	for i, line := range lines {
		if indent := indentOf(line); line != "" {
			moved[i] = spaces(max(indent+by, 0)) + line[indent:]
		}
	}
	return moved
}

// limitIndent reduces the indentation of comments to at most column, so that they are not read as part of the entry above.
func limitIndent(lines []string, column int) []string {
	moved := slices.Clone(lines)
	for i, line := range lines {
		if !isBlank(line) && indentOf(line) > column {
			moved[i] = spaces(column) + strings.TrimLeft(line, " ")
		}
	}
	return moved
}
