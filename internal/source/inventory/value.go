package inventory

import (
	"encoding/json"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/infranodes/oc-infra/internal/lists"
)

// maxNesting is also the limit of Python's parser.
const maxNesting = 200

// escapes are the characters that form an escape sequence. Before any other character, a backslash is kept.
const escapes = `\'"abfnrtvxuU01234567`

var (
	pythonNames = map[string]any{"True": true, "False": false, "None": nil}
	// jsonNames are the constants that Ansible 2 accepts when it converts a string to a list or a dictionary.
	jsonNames = map[string]any{"True": true, "False": false, "None": nil, "true": true, "false": false, "null": nil}

	wordToken   = regexp.MustCompile(`^[-+]?[\w.]+(?:[-+][0-9]+)?`)
	stringStart = regexp.MustCompile(`^(?i:(u|b|r|br|rb)?)('''|"""|'|")`)
	pythonInt   = regexp.MustCompile(`^[-+]?(?:0(?:_?0)*|[1-9](?:_?[0-9])*|0[xXoObB]\w+)$`)
	pythonFloat = regexp.MustCompile(`^[-+]?(?:(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)$`)
)

// parseLiteral evaluates text as Python's ast.literal_eval does. It returns the text itself if that is not a literal.
func parseLiteral(text string, names map[string]any) any {
	p := literalParser{rest: text, names: names}
	items, commas, ok := p.sequence("")
	switch {
	case !ok || len(items) == 0:
		return text
	case commas:
		return items
	}
	return items[0]
}

// ParseCollection converts a string that contains a list or a dictionary, as Ansible 2 does in a playbook.
// It returns any other value unchanged.
func ParseCollection(value any) any {
	if text, ok := value.(string); ok && (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) {
		return parseLiteral(text, jsonNames)
	}
	return value
}

type literalParser struct {
	rest  string
	names map[string]any
	depth int
}

// consume skips spaces and comments, and then the token if that comes next. The token "" matches the end of the text.
func (p *literalParser) consume(token string) (ok bool) {
	for p.rest = strings.TrimLeft(p.rest, " \t\f\n"); strings.HasPrefix(p.rest, "#"); p.rest = strings.TrimLeft(p.rest, " \t\f\n") {
		_, p.rest, _ = strings.Cut(p.rest, "\n")
	}
	if token == "" {
		return p.rest == ""
	}
	p.rest, ok = strings.CutPrefix(p.rest, token)
	return ok
}

// sequence reads comma-separated values up to a closing token.
func (p *literalParser) sequence(closing string) (items []any, commas, ok bool) {
	for items = []any{}; !p.consume(closing); commas = true {
		item, ok := p.value()
		if items = append(items, item); !ok || !p.consume(",") {
			return items, commas, ok && p.consume(closing)
		}
	}
	return items, commas, true
}

func (p *literalParser) value() (any, bool) {
	p.depth++
	defer func() { p.depth-- }()
	switch {
	case p.depth > maxNesting:
		return nil, false
	case p.consume("["):
		items, _, ok := p.sequence("]")
		return items, ok
	case p.consume("("):
		items, commas, ok := p.sequence(")")
		if len(items) == 1 && !commas {
			return items[0], ok
		}
		return items, ok
	case p.consume("{"):
		return p.dictionary()
	case stringStart.MatchString(p.rest):
		return p.strings()
	}
	word := wordToken.FindString(p.rest)
	p.rest = p.rest[len(word):]
	if value, ok := p.names[word]; ok {
		return value, true
	}
	return parseNumber(word)
}

// dictionary reads what follows a "{". It returns a Python set as a list, as Ansible does.
func (p *literalParser) dictionary() (any, bool) {
	entries := map[string]any{}
	for !p.consume("}") {
		key, ok := p.value()
		if ok && !p.consume(":") {
			if !p.consume(",") {
				return []any{key}, len(entries) == 0 && p.consume("}")
			}
			items, _, ok := p.sequence("}")
			return append([]any{key}, items...), ok && len(entries) == 0
		}
		name, scalar := FormatScalar(key)
		if !ok || !scalar {
			return nil, false
		}
		if entries[name], ok = p.value(); !ok || !p.consume(",") {
			return entries, ok && p.consume("}")
		}
	}
	return entries, true
}

// strings reads adjacent string literals, and joins them.
func (p *literalParser) strings() (any, bool) {
	var text strings.Builder
	isBytes := map[bool]bool{}
	for m := stringStart.FindStringSubmatch(p.rest); m != nil; m = stringStart.FindStringSubmatch(p.rest) {
		isBytes[strings.ContainsAny(m[1], "bB")] = true
		raw, quote := strings.ContainsAny(m[1], "rR"), m[2]
		for p.rest = p.rest[len(m[0]):]; !strings.HasPrefix(p.rest, quote); {
			switch {
			case p.rest == "" || p.rest == `\`:
				return nil, false
			case p.rest[0] != '\\':
				text.WriteByte(p.rest[0])
				p.rest = p.rest[1:]
			case raw || !strings.ContainsRune(escapes, rune(p.rest[1])):
				text.WriteString(p.rest[:2])
				p.rest = p.rest[2:]
			case !p.escape(&text):
				return nil, false
			}
		}
		p.rest = p.rest[len(quote):]
		p.consume("")
	}
	return text.String(), len(isBytes) == 1 // Python refuses to join a bytes literal and a str literal.
}

var octalEscape = regexp.MustCompile(`^\\([0-7]{1,3})`)

// escape reads one escape sequence. Python's are the same as Go's, except that an octal one may have fewer digits.
func (p *literalParser) escape(text *strings.Builder) bool {
	if m := octalEscape.FindStringSubmatch(p.rest); m != nil {
		code, _ := strconv.ParseInt(m[1], 8, 32)
		text.WriteRune(rune(code))
		p.rest = p.rest[len(m[0]):]
		return true
	}
	r, _, rest, err := strconv.UnquoteChar(p.rest, p.rest[1])
	text.WriteRune(r)
	p.rest = rest
	return err == nil
}

// parseNumber keeps the digits as written where possible, so that the version 3.10 stays different from 3.1.
func parseNumber(word string) (any, bool) {
	const longest = 100
	switch {
	case len(word) > longest:
	case pythonInt.MatchString(word):
		if n, ok := new(big.Int).SetString(word, 0); ok {
			return json.Number(n.String()), true
		}
	case pythonFloat.MatchString(word):
		if json.Valid([]byte(word)) {
			return json.Number(word), true
		}
		f, err := strconv.ParseFloat(word, 64)
		return json.Number(strconv.FormatFloat(f, 'g', -1, 64)), err == nil
	}
	return nil, false
}

// FormatScalar returns a scalar as Python prints it. It returns false for any other value.
func FormatScalar(value any) (string, bool) {
	switch v := value.(type) {
	case string:
		return v, true
	case json.Number:
		return v.String(), true
	case bool:
		if v {
			return "True", true
		}
		return "False", true
	case nil:
		return "None", true
	}
	return "", false
}

// IsUnresolved reports whether a value contains a Jinja template or a Vault, which only a playbook run can resolve.
func IsUnresolved(value any) bool {
	return HasVaultOrMatch(value, templateStart)
}

var templateStart = regexp.MustCompile(`\{[{%#]`)

// HasVaultOrMatch reports whether a value contains, at any depth, a Vault or a string or key that matches the pattern.
func HasVaultOrMatch(value any, pattern *regexp.Regexp) bool {
	switch v := value.(type) {
	case Vault:
		return true
	case string:
		return pattern.MatchString(v)
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return HasVaultOrMatch(item, pattern) })
	case map[string]any:
		for key, item := range v {
			if pattern.MatchString(key) || HasVaultOrMatch(item, pattern) {
				return true
			}
		}
	}
	return false
}

// formatValue formats a value so that it means the same as a Python literal and as YAML.
func formatValue(value any) string {
	switch v := value.(type) {
	case string:
		quoted := strconv.Quote(v)
		if strings.ContainsAny(quoted, `'\`) {
			return quoted
		}
		return "'" + v + "'"
	case []any:
		return "[" + strings.Join(lists.Map(v, formatValue), ", ") + "]"
	case map[string]any:
		items := lists.Map(slices.Sorted(maps.Keys(v)), func(key string) string { return formatValue(key) + ": " + formatValue(v[key]) })
		return "{" + strings.Join(items, ", ") + "}"
	}
	text, _ := FormatScalar(value)
	return text
}
