package inventory

import (
	"encoding/json"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// maxNesting limits the depth of a literal. Python's parser has the same limit.
const maxNesting = 200

// escapeCharacters are the characters that form an escape sequence. Before any other character, a backslash is kept.
const escapeCharacters = `\'"abfnrtvxuU01234567`

var (
	pythonConstants = map[string]any{"True": true, "False": false, "None": nil}
	// pythonAndJSONConstants are the constants that Ansible 2 accepts when it converts a string to a list or a dictionary.
	pythonAndJSONConstants = map[string]any{"True": true, "False": false, "None": nil, "true": true, "false": false, "null": nil}

	wordToken   = regexp.MustCompile(`^[-+]?[\w.]+(?:[-+][0-9]+)?`)
	stringStart = regexp.MustCompile(`^(?i:(u|b|r|br|rb)?)('''|"""|'|")`)
	pythonInt   = regexp.MustCompile(`^[-+]?(?:0(?:_?0)*|[1-9](?:_?[0-9])*|0[xXoObB]\w+)$`)
	pythonFloat = regexp.MustCompile(`^[-+]?(?:(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)$`)
)

// parseLiteral evaluates text as Python's ast.literal_eval does. It returns the text itself if that is not a literal.
func parseLiteral(text string, constants map[string]any) any {
	p := literalParser{rest: text, constants: constants}
	items, hasComma, ok := p.sequence("")
	switch {
	case !ok || len(items) == 0:
		return text
	case hasComma:
		return items // Python reads "1, 2" as a tuple.
	}
	return items[0]
}

// ParseCollection converts a string that contains a list or a dictionary, as Ansible 2 does in a playbook.
// It returns any other value unchanged.
func ParseCollection(value any) any {
	if text, ok := value.(string); ok && (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) {
		return parseLiteral(text, pythonAndJSONConstants)
	}
	return value
}

type literalParser struct {
	rest string
	// constants are the bare words that are values, such as True.
	constants map[string]any
	depth     int
}

// consume skips spaces and comments. If token comes next, it skips that too and returns true. The token "" matches only the
// end of the text.
func (p *literalParser) consume(token string) (ok bool) {
	p.skipSpaceAndComments()
	if token == "" {
		return p.rest == ""
	}
	p.rest, ok = strings.CutPrefix(p.rest, token)
	return ok
}

func (p *literalParser) skipSpaceAndComments() {
	for {
		p.rest = strings.TrimLeft(p.rest, " \t\f\n")
		if !strings.HasPrefix(p.rest, "#") {
			return
		}
		_, p.rest, _ = strings.Cut(p.rest, "\n")
	}
}

// sequence reads comma-separated values up to a closing token. hasComma tells the tuple "(1,)" from the number "(1)".
func (p *literalParser) sequence(closing string) (items []any, hasComma, ok bool) {
	items = []any{}
	for !p.consume(closing) {
		item, ok := p.value()
		if !ok {
			return nil, false, false
		}
		items = append(items, item)
		if !p.consume(",") {
			return items, hasComma, p.consume(closing)
		}
		hasComma = true
	}
	return items, hasComma, true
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
		items, hasComma, ok := p.sequence(")")
		if len(items) == 1 && !hasComma {
			return items[0], ok
		}
		return items, ok
	case p.consume("{"):
		return p.dictionary()
	case stringStart.MatchString(p.rest):
		return p.stringLiterals()
	}
	word := wordToken.FindString(p.rest)
	p.rest = p.rest[len(word):]
	if value, ok := p.constants[word]; ok {
		return value, true
	}
	return parseNumber(word)
}

// dictionary reads what follows a "{". It returns a Python set as a list, as Ansible does.
func (p *literalParser) dictionary() (any, bool) {
	entries := map[string]any{}
	for !p.consume("}") {
		key, ok := p.value()
		if !ok {
			return nil, false
		}
		if !p.consume(":") {
			if len(entries) > 0 {
				return nil, false
			}
			return p.restOfSet(key)
		}
		name, isScalar := FormatScalar(key)
		if !isScalar {
			return nil, false
		}
		value, ok := p.value()
		if !ok {
			return nil, false
		}
		entries[name] = value
		if !p.consume(",") {
			return entries, p.consume("}")
		}
	}
	return entries, true
}

// restOfSet reads what follows the first item of a set.
func (p *literalParser) restOfSet(first any) (any, bool) {
	if !p.consume(",") {
		return []any{first}, p.consume("}")
	}
	items, _, ok := p.sequence("}")
	return append([]any{first}, items...), ok
}

// stringLiterals reads adjacent string literals, and joins them.
func (p *literalParser) stringLiterals() (any, bool) {
	var text strings.Builder
	var hasBytes, hasStr bool
	for {
		match := stringStart.FindStringSubmatch(p.rest)
		if match == nil {
			return text.String(), hasBytes != hasStr // Python refuses to join a bytes literal and a str literal.
		}
		prefix, quote := match[1], match[2]
		if strings.ContainsAny(prefix, "bB") {
			hasBytes = true
		} else {
			hasStr = true
		}
		isRaw := strings.ContainsAny(prefix, "rR")
		p.rest = p.rest[len(match[0]):]
		if !p.stringContent(&text, quote, isRaw) {
			return nil, false
		}
		p.skipSpaceAndComments()
	}
}

// stringContent reads a string up to and including its closing quote. A raw string keeps its backslashes.
func (p *literalParser) stringContent(text *strings.Builder, quote string, isRaw bool) bool {
	for !strings.HasPrefix(p.rest, quote) {
		switch {
		case p.rest == "" || p.rest == `\`:
			return false
		case p.rest[0] != '\\':
			text.WriteByte(p.rest[0])
			p.rest = p.rest[1:]
		case isRaw || !strings.ContainsRune(escapeCharacters, rune(p.rest[1])):
			text.WriteString(p.rest[:2])
			p.rest = p.rest[2:]
		case !p.escape(text):
			return false
		}
	}
	p.rest = p.rest[len(quote):]
	return true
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

// parseNumber parses a Python number. It keeps the digits as written where possible, so that the version 3.10 stays
// different from 3.1.
func parseNumber(word string) (any, bool) {
	const maxLength = 100
	switch {
	case len(word) > maxLength:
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
