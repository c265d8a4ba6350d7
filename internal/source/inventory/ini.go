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
	// brokenSection is a heading that lacks a bracket or has blanks in it, and not a host that starts with a range.
	brokenSection = regexp.MustCompile(`^\[(?:.*\]|[^\]]*)$`)
)

// iniFile is an INI inventory that is being read.
type iniFile struct {
	inv   *Inventory
	group *group
	kind  string
	// vars is the block of the current :vars section.
	vars *block
	// undeclared has the complaint about each group that was referred to, until a section declares it.
	undeclared map[string]error
	referred   []string
}

func (inv *Inventory) parseINI(path string, lines []string) error {
	f := iniFile{inv: inv, group: inv.groups[ungrouped], kind: "hosts", undeclared: map[string]error{}}
	if len(inv.Paths) == 1 {
		end := len(lines) + 1
		if lines[len(lines)-1] == "" {
			end--
		}
		inv.end = iniEnd(end)
	}
	for i, raw := range lines {
		at, line := Position{path, i + 1}, strings.TrimSpace(raw)
		var err error
		switch m := sectionLine.FindStringSubmatch(line); {
		case line == "" || line[0] == '#' || line[0] == ';':
		case m != nil:
			err = f.section(at, m[1], m[2])
		case brokenSection.MatchString(line):
			err = at.errorf("a section must be [group], [group:vars] or [group:children], with both brackets and no blanks")
		case f.kind == "vars":
			err = f.variable(at, line)
		case f.kind == "children":
			err = f.child(at, line)
		default:
			err = f.host(at, raw)
		}
		if err != nil {
			return err
		}
	}
	for _, name := range f.referred {
		if err := f.undeclared[name]; err != nil {
			return err
		}
	}
	return nil
}

// refer returns a group that some section has yet to declare, unless one has.
func (f *iniFile) refer(at Position, name, complaint string) *group {
	if f.inv.groups[name] == nil {
		f.undeclared[name], f.referred = at.errorf(complaint, name), append(f.referred, name)
	}
	return f.inv.group(name)
}

func (f *iniFile) section(at Position, name, kind string) error {
	switch f.kind = kind; kind {
	case "", "hosts", "children":
		f.group = f.inv.group(name)
		delete(f.undeclared, name)
	case "vars":
		f.group = f.refer(at, name, "[%s:vars] is for a group that is not defined: add [%[1]s] or [%[1]s:children]")
		f.vars = &block{vars: map[string]Var{}, place: at, writer: iniSection{}}
		f.group.blocks = append(f.group.blocks, f.vars)
	default:
		return at.errorf("[%s:%s] is of an unknown type: only :vars and :children exist", name, kind)
	}
	return nil
}

func (f *iniFile) variable(at Position, line string) error {
	name, value, ok := strings.Cut(line, "=")
	if !ok {
		return at.errorf("expected name=value in [%s:vars]; a value cannot go on over several lines", f.group.name)
	}
	f.vars.vars[strings.TrimSpace(name)] = Var{literal(strings.TrimSpace(value), pythonNames), at}
	return nil
}

func (f *iniFile) child(at Position, line string) error {
	m := childLine.FindStringSubmatch(line)
	if m == nil || strings.Contains(m[1], "=") {
		return at.errorf("expected the name of one group in [%s:children]", f.group.name)
	}
	f.group.adopt(f.refer(at, m[1], "the child group %s is not defined: add [%[1]s], even if it stays empty"), at)
	return nil
}

func (f *iniFile) host(at Position, line string) error {
	words, err := split(line)
	if err != nil {
		return at.errorf("%w", err)
	} else if len(words) == 0 {
		return nil
	}
	names, err := expand(words[0].text)
	if err != nil {
		return at.errorf("%w", err)
	} else if len(names) == 0 {
		f.inv.Warnings = append(f.inv.Warnings, at.String()+": the range runs backwards, and so stands for no host")
	}
	b := &block{vars: map[string]Var{}, place: at, writer: iniHost{line, words}}
	for i, w := range words[1:] {
		name, value, ok := strings.Cut(w.text, "=")
		if !ok {
			return at.errorf("word %d of the host's line is not name=value; quote a value that has blanks, and put none around the =", i+2)
		}
		b.vars[name] = Var{literal(value, pythonNames), at}
	}
	return f.inv.add(f.group, names, b)
}

// word is a word of a host's line, and where it lies in that line with its quotes.
type word struct {
	text       string
	start, end int
}

// split cuts a line into words as Python's shlex does. Unlike in a shell, a # starts a comment even within a word.
func split(line string) (words []word, err error) {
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
					return nil, errors.New("the line ends in a backslash, but cannot go on in the next")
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
