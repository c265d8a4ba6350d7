package inventory

import (
	"errors"
	"regexp"
	"strings"
	"unicode"
)

var (
	sectionLine = regexp.MustCompile(`^\[([^:\]\s]+)(?::(\w+))?\]\s*(?:#.*)?$`)
	childLine   = regexp.MustCompile(`^([^:\]\s]+)\s*(?:#.*)?$`)
	// malformedSection matches a header that lacks a bracket or contains spaces, but not a host that starts with a range.
	malformedSection = regexp.MustCompile(`^\[(?:.*\]|[^\]]*)$`)
)

// iniParser reads one INI inventory file.
type iniParser struct {
	inv   *Inventory
	group *group
	// sectionType is the suffix of the current section's header: "vars", "children", or else "hosts" or "".
	sectionType string
	// vars is the block of the current :vars section.
	vars *varBlock
	// undeclared has an error for each group that has been referred to, but that no section has declared yet. referenced has
	// the names of all such groups in the order of the file, so that the first error can be reported.
	undeclared map[string]error
	referenced []string
}

func (inv *Inventory) parseINI(path string, lines []string) error {
	p := iniParser{inv: inv, group: inv.groups[ungroupedGroup], sectionType: "hosts", undeclared: map[string]error{}}
	if isFirstFile := len(inv.Paths) == 1; isFirstFile {
		end := len(lines) + 1
		if lines[len(lines)-1] == "" {
			end--
		}
		inv.appender = iniAppender(end)
	}
	for i, raw := range lines {
		at := Position{File: path, Line: i + 1}
		line := strings.TrimSpace(raw)
		var err error
		switch header := sectionLine.FindStringSubmatch(line); {
		case line == "" || line[0] == '#' || line[0] == ';':
		case header != nil:
			err = p.parseSection(at, header[1], header[2])
		case malformedSection.MatchString(line):
			err = at.errorf("a section must be [group], [group:vars] or [group:children], with both brackets and no spaces")
		case p.sectionType == "vars":
			err = p.parseVariable(at, line)
		case p.sectionType == "children":
			err = p.parseChild(at, line)
		default:
			err = p.parseHost(at, raw)
		}
		if err != nil {
			return err
		}
	}
	for _, name := range p.referenced {
		if err := p.undeclared[name]; err != nil {
			return err
		}
	}
	return nil
}

// referenceGroup returns a group, which it creates if necessary. If it creates the group, it records an error that is
// reported unless a later section declares the group.
func (p *iniParser) referenceGroup(at Position, name, errorFormat string) *group {
	if p.inv.groups[name] == nil {
		p.undeclared[name] = at.errorf(errorFormat, name)
		p.referenced = append(p.referenced, name)
	}
	return p.inv.ensureGroup(name)
}

func (p *iniParser) parseSection(at Position, name, sectionType string) error {
	p.sectionType = sectionType
	switch sectionType {
	case "", "hosts", "children":
		p.group = p.inv.ensureGroup(name)
		delete(p.undeclared, name)
	case "vars":
		p.group = p.referenceGroup(at, name, "[%s:vars] is for a group that is not defined: add [%[1]s] or [%[1]s:children]")
		p.vars = &varBlock{vars: map[string]Var{}, position: at, editor: iniSection{}}
		p.group.blocks = append(p.group.blocks, p.vars)
	default:
		return at.errorf("[%s:%s] is of an unknown type: only :vars and :children exist", name, sectionType)
	}
	return nil
}

func (p *iniParser) parseVariable(at Position, line string) error {
	name, value, ok := strings.Cut(line, "=")
	if !ok {
		return at.errorf("expected name=value in [%s:vars]; a value cannot span several lines", p.group.name)
	}
	p.vars.vars[strings.TrimSpace(name)] = Var{Value: parseLiteral(strings.TrimSpace(value), pythonConstants), Position: at}
	return nil
}

func (p *iniParser) parseChild(at Position, line string) error {
	m := childLine.FindStringSubmatch(line)
	if m == nil || strings.Contains(m[1], "=") {
		return at.errorf("expected the name of one group in [%s:children]", p.group.name)
	}
	child := p.referenceGroup(at, m[1], "the child group %s is not defined: add [%[1]s], even if it stays empty")
	p.group.addChild(child, at)
	return nil
}

func (p *iniParser) parseHost(at Position, line string) error {
	words, err := splitWords(line)
	if err != nil {
		return at.errorf("%w", err)
	} else if len(words) == 0 {
		return nil
	}
	names, err := expandHosts(words[0].text)
	if err != nil {
		return at.errorf("%w", err)
	} else if len(names) == 0 {
		p.inv.Warnings = append(p.inv.Warnings, at.String()+": the range runs backwards, so it expands to no hosts")
	}
	b := &varBlock{vars: map[string]Var{}, position: at, editor: iniHost{line: line, words: words}}
	for i, w := range words[1:] {
		name, value, ok := strings.Cut(w.text, "=")
		if !ok {
			return at.errorf("word %d of the host's line is not name=value; quote a value that has spaces, and put none around the =", i+2)
		}
		b.vars[name] = Var{Value: parseLiteral(value, pythonConstants), Position: at}
	}
	return p.inv.addHosts(p.group, names, b)
}

// word is a word of a host's line. start and end are its offsets in the line, including any quotes.
type word struct {
	text       string
	start, end int
}

// splitWords splits a line as Python's shlex does. Unlike in a shell, a # starts a comment even within a word.
func splitWords(line string) (words []word, err error) {
	i := len(line) - len(strings.TrimLeftFunc(line, unicode.IsSpace))
	line = strings.TrimRightFunc(line, unicode.IsSpace)
	for i < len(line) && line[i] != '#' {
		if line[i] == ' ' || line[i] == '\t' {
			i++
			continue
		}
		next, err := readWord(line, i)
		if err != nil {
			return nil, err
		}
		words = append(words, next)
		i = next.end
	}
	return words, nil
}

// readWord reads the word that starts at an offset in a line, and removes its quotes and escapes.
func readWord(line string, start int) (word, error) {
	var text strings.Builder
	var quote byte // This is the quote that is open, or 0.
	i := start
	for ; i < len(line) && (quote != 0 || !strings.ContainsRune(" \t#", rune(line[i]))); i++ {
		switch c := line[i]; {
		case c == '\\' && quote != '\'':
			i++
			if i == len(line) {
				return word{}, errors.New("the line ends in a backslash, but lines cannot be continued")
			}
			// Inside double quotes, a backslash escapes only a double quote or another backslash.
			if quote != 0 && line[i] != '"' && line[i] != '\\' {
				text.WriteByte(c)
			}
			text.WriteByte(line[i])
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote != 0 && c == quote:
			quote = 0
		default:
			text.WriteByte(c)
		}
	}
	if quote != 0 {
		return word{}, errors.New("a quote is not closed")
	}
	return word{text: text.String(), start: start, end: i}, nil
}
