package inventory

import (
	"encoding/json"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// maxNesting is where Python's parser gives up too.
const maxNesting = 200

// escapes are the characters that mean something after a backslash. Before any other, the backslash stays.
const escapes = `\'"abfnrtvxuU01234567`

var (
	pythonNames = map[string]any{"True": true, "False": false, "None": nil}
	// jsonNames are accepted too when Ansible 2 turns a string into a list or a dictionary.
	jsonNames = map[string]any{"True": true, "False": false, "None": nil, "true": true, "false": false, "null": nil}

	wordToken   = regexp.MustCompile(`^[-+]?[\w.]+(?:[-+][0-9]+)?`)
	stringStart = regexp.MustCompile(`^(?i:(u|b|r|br|rb)?)('''|"""|'|")`)
	pythonInt   = regexp.MustCompile(`^[-+]?(?:0(?:_?0)*|[1-9](?:_?[0-9])*|0[xXoObB]\w+)$`)
	pythonFloat = regexp.MustCompile(`^[-+]?(?:(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)$`)
)

// literal returns what Python's ast.literal_eval makes of text, or else the text itself.
func literal(text string, names map[string]any) any {
	p := parser{rest: text, names: names}
	items, commas, ok := p.sequence("")
	switch {
	case !ok || len(items) == 0:
		return text
	case commas:
		return items
	}
	return items[0]
}

// Structured returns a value as a playbook of Ansible 2 sees it: a string that spells a list or a dictionary is one.
func ParseCollection(value any) any {
	if text, ok := value.(string); ok && (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) {
		return literal(text, jsonNames)
	}
	return value
}

type parser struct {
	rest  string
	names map[string]any
	depth int
}

// take skips blanks and comments, and then the token if it is next. The token "" is the end of the text.
func (p *parser) take(token string) (ok bool) {
	for p.rest = strings.TrimLeft(p.rest, " \t\f\n"); strings.HasPrefix(p.rest, "#"); p.rest = strings.TrimLeft(p.rest, " \t\f\n") {
		_, p.rest, _ = strings.Cut(p.rest, "\n")
	}
	if token == "" {
		return p.rest == ""
	}
	p.rest, ok = strings.CutPrefix(p.rest, token)
	return ok
}

// sequence reads values with commas between them, up to a closing token.
func (p *parser) sequence(closing string) (items []any, commas, ok bool) {
	for items = []any{}; !p.take(closing); commas = true {
		item, ok := p.value()
		if items = append(items, item); !ok || !p.take(",") {
			return items, commas, ok && p.take(closing)
		}
	}
	return items, commas, true
}

func (p *parser) value() (any, bool) {
	p.depth++
	defer func() { p.depth-- }()
	switch {
	case p.depth > maxNesting:
		return nil, false
	case p.take("["):
		items, _, ok := p.sequence("]")
		return items, ok
	case p.take("("):
		items, commas, ok := p.sequence(")")
		if len(items) == 1 && !commas {
			return items[0], ok
		}
		return items, ok
	case p.take("{"):
		return p.dictionary()
	case stringStart.MatchString(p.rest):
		return p.strings()
	}
	word := wordToken.FindString(p.rest)
	p.rest = p.rest[len(word):]
	if value, ok := p.names[word]; ok {
		return value, true
	}
	return number(word)
}

// dictionary reads what follows a "{". A set comes back as a list, as it does from Ansible.
func (p *parser) dictionary() (any, bool) {
	entries := map[string]any{}
	for !p.take("}") {
		key, ok := p.value()
		if ok && !p.take(":") {
			if !p.take(",") {
				return []any{key}, len(entries) == 0 && p.take("}")
			}
			items, _, ok := p.sequence("}")
			return append([]any{key}, items...), ok && len(entries) == 0
		}
		name, scalar := FormatScalar(key)
		if !ok || !scalar {
			return nil, false
		}
		if entries[name], ok = p.value(); !ok || !p.take(",") {
			return entries, ok && p.take("}")
		}
	}
	return entries, true
}

// strings reads string literals for as long as they follow one another, and joins them.
func (p *parser) strings() (any, bool) {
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
		p.take("")
	}
	return text.String(), len(isBytes) == 1 // Python does not join bytes to text.
}

var octalEscape = regexp.MustCompile(`^\\([0-7]{1,3})`)

// escape reads one backslash escape. Go's are Python's, except that an octal one may be short.
func (p *parser) escape(text *strings.Builder) bool {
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

// number keeps the digits as they were written where it can, so that 3.10 can be told from 3.1.
func number(word string) (any, bool) {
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
