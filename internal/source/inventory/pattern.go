package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const (
	// maxRange limits the hosts of one pattern, and maxHostEntries limits the hosts of all patterns together.
	maxRange       = 100_000
	maxHostEntries = 5 * maxRange
	maxPattern     = 300

	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

var (
	bracketedPort = regexp.MustCompile(`^\[(.+)\]:[0-9]+$`)
	plainPort     = regexp.MustCompile(`^((?:[^:\[\]]|\[[^\]]*\])+):[0-9]+$`)

	errTooManyHosts = fmt.Errorf("the range expands to more than %d hosts", maxRange)
)

// hostRange is one [first:last:step] of a host pattern, with the text that precedes it.
type hostRange struct {
	before             string
	first, step, count int
	format             func(int) string
}

// expandHosts returns the hosts of a pattern such as node[01:20].example.com:22. It checks their number first.
func expandHosts(pattern string) ([]string, error) {
	switch {
	case pattern == "":
		return nil, errors.New("the host has no name")
	case len(pattern) > maxPattern:
		return nil, fmt.Errorf("the host's name is longer than %d characters", maxPattern)
	case strings.Contains(pattern, "="):
		// Ansible accepts this as a host name, but it may contain a password that would then be printed.
		return nil, errors.New("expected a host, but found a variable; put the variable after a host, or in a group's vars")
	case strings.HasSuffix(pattern, ":"):
		return nil, errors.New("the host's name ends in a colon, which must be followed by a port")
	}
	for _, port := range []*regexp.Regexp{bracketedPort, plainPort} {
		if m := port.FindStringSubmatch(pattern); m != nil {
			pattern = m[1]
			break
		}
	}
	var ranges []hostRange
	total := 1
	for strings.Contains(pattern, "[") {
		before, rest, _ := strings.Cut(pattern, "[")
		bounds, after, closed := strings.Cut(rest, "]")
		if !closed {
			return nil, errors.New("a host range has no closing ]")
		}
		s, err := parseRange(bounds)
		if err != nil {
			return nil, err
		}
		if s.count == 0 {
			return nil, nil
		}
		if s.count > maxRange/total {
			return nil, errTooManyHosts
		}
		s.before, pattern, total = before, after, total*s.count
		ranges = append(ranges, s)
	}
	names := []string{""}
	for _, s := range ranges {
		longer := make([]string, 0, len(names)*s.count)
		for _, name := range names {
			for i := range s.count {
				longer = append(longer, name+s.before+s.format(s.first+i*s.step))
			}
		}
		names = longer
	}
	for i := range names {
		names[i] += pattern
	}
	return names, nil
}

func parseRange(text string) (hostRange, error) {
	bounds := strings.Split(text, ":")
	if len(bounds) != 2 && len(bounds) != 3 {
		return hostRange{}, errors.New("a host range must be [first:last] or [first:last:step]")
	}
	first, last, step := cmp.Or(bounds[0], "0"), bounds[1], append(bounds, "1")[2]
	s := hostRange{format: strconv.Itoa}
	var err error
	if s.step, err = strconv.Atoi(step); err != nil || s.step < 1 {
		return s, errors.New("the step of a host range must be a number above 0")
	}
	var end int
	if isLetter(first) && isLetter(last) {
		s.first, end = strings.Index(letters, first), strings.Index(letters, last)
		s.format = func(i int) string { return letters[i : i+1] }
		if s.first > end {
			return s, errors.New("a host range of letters runs backwards")
		}
	} else {
		from, fromErr := strconv.ParseUint(first, 10, strconv.IntSize-2)
		to, toErr := strconv.ParseUint(last, 10, strconv.IntSize-2)
		switch {
		case fromErr == nil && errors.Is(toErr, strconv.ErrRange):
			return s, errTooManyHosts
		case fromErr != nil || toErr != nil:
			return s, errors.New("a host range must run from a number to a number, or from a letter to a letter")
		}
		s.first, end = int(from), int(to)
	}
	if first[0] == '0' && len(first) > 1 {
		if len(first) != len(last) {
			return s, errors.New("a host range with leading zeros needs ends of equal width, such as [01:10]")
		}
		s.format = func(i int) string { return fmt.Sprintf("%0*d", len(first), i) }
	}
	if end >= s.first {
		s.count = (end-s.first)/s.step + 1
	}
	return s, nil
}

func isLetter(s string) bool { return len(s) == 1 && strings.Contains(letters, s) }
