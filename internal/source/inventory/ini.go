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
	// kind is the type of the current section: "hosts" or "", "vars" or "children".
	kind string
	// vars is the block of the current :vars section.
	vars *varBlock
	// undeclared has the error for each group in referenced, until a section declares that group.
	undeclared map[string]error
	referenced []string
}

func (inv *Inventory) parseINI(path string, lines []string) error {
	f := iniParser{inv: inv, group: inv.groups[ungrouped], kind: "hosts", undeclared: map[string]error{}}
	if len(inv.Paths) == 1 {
		end := len(lines) + 1
		if lines[len(lines)-1] == "" {
			end--
		}
		inv.appender = iniEnd(end)
	}
	for i, raw := range lines {
		at, line := Position{path, i + 1}, strings.TrimSpace(raw)
		var err error
		switch m := sectionLine.FindStringSubmatch(line); {
		case line == "" || line[0] == '#' || line[0] == ';':
		case m != nil:
			err = f.parseSection(at, m[1], m[2])
		case malformedSection.MatchString(line):
			err = at.errorf("a section must be [group], [group:vars] or [group:children], with both brackets and no spaces")
		case f.kind == "vars":
			err = f.parseVariable(at, line)
		case f.kind == "children":
			err = f.parseChild(at, line)
		default:
			err = f.parseHost(at, raw)
		}
		if err != nil {
			return err
		}
	}
	for _, name := range f.referenced {
		if err := f.undeclared[name]; err != nil {
			return err
		}
	}
	return nil
}

// referenceGroup returns a group, and records an error that applies unless a section declares the group.
func (f *iniParser) referenceGroup(at Position, name, errorFormat string) *group {
	if f.inv.groups[name] == nil {
		f.undeclared[name], f.referenced = at.errorf(errorFormat, name), append(f.referenced, name)
	}
	return f.inv.ensureGroup(name)
}

func (f *iniParser) parseSection(at Position, name, kind string) error {
	switch f.kind = kind; kind {
	case "", "hosts", "children":
		f.group = f.inv.ensureGroup(name)
		delete(f.undeclared, name)
	case "vars":
		f.group = f.referenceGroup(at, name, "[%s:vars] is for a group that is not defined: add [%[1]s] or [%[1]s:children]")
		f.vars = &varBlock{vars: map[string]Var{}, position: at, editor: iniSection{}}
		f.group.blocks = append(f.group.blocks, f.vars)
	default:
		return at.errorf("[%s:%s] is of an unknown type: only :vars and :children exist", name, kind)
	}
	return nil
}

func (f *iniParser) parseVariable(at Position, line string) error {
	name, value, ok := strings.Cut(line, "=")
	if !ok {
		return at.errorf("expected name=value in [%s:vars]; a value cannot span several lines", f.group.name)
	}
	f.vars.vars[strings.TrimSpace(name)] = Var{parseLiteral(strings.TrimSpace(value), pythonNames), at}
	return nil
}

func (f *iniParser) parseChild(at Position, line string) error {
	m := childLine.FindStringSubmatch(line)
	if m == nil || strings.Contains(m[1], "=") {
		return at.errorf("expected the name of one group in [%s:children]", f.group.name)
	}
	f.group.addChild(f.referenceGroup(at, m[1], "the child group %s is not defined: add [%[1]s], even if it stays empty"), at)
	return nil
}

func (f *iniParser) parseHost(at Position, line string) error {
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
		f.inv.Warnings = append(f.inv.Warnings, at.String()+": the range runs backwards, so it expands to no hosts")
	}
	b := &varBlock{vars: map[string]Var{}, position: at, editor: iniHost{line, words}}
	for i, w := range words[1:] {
		name, value, ok := strings.Cut(w.text, "=")
		if !ok {
			return at.errorf("word %d of the host's line is not name=value; quote a value that has spaces, and put none around the =", i+2)
		}
		b.vars[name] = Var{parseLiteral(value, pythonNames), at}
	}
	return f.inv.addHosts(f.group, names, b)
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
		var text strings.Builder
		var quote byte
		start := i
		for ; i < len(line) && (quote != 0 || !strings.ContainsRune(" \t#", rune(line[i]))); i++ {
			switch c := line[i]; {
			case c == '\\' && quote != '\'':
				if i++; i == len(line) {
					return nil, errors.New("the line ends in a backslash, but lines cannot be continued")
				}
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
			return nil, errors.New("a quote is not closed")
		}
		words = append(words, word{text.String(), start, i})
	}
	return words, nil
}
