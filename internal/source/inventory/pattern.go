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
	// maxHostsPerPattern limits the hosts of one pattern, and maxHostEntries limits the hosts of all patterns together.
	maxHostsPerPattern = 100_000
	maxHostEntries     = 5 * maxHostsPerPattern
	maxPatternLength   = 300

	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

var (
	bracketedPort = regexp.MustCompile(`^\[(.+)\]:[0-9]+$`)
	plainPort     = regexp.MustCompile(`^((?:[^:\[\]]|\[[^\]]*\])+):[0-9]+$`)

	errTooManyHosts = fmt.Errorf("the range expands to more than %d hosts", maxHostsPerPattern)
)

// hostRange is one [first:last:step] of a host pattern, with the text that precedes it.
type hostRange struct {
	before             string
	first, step, count int
	format             func(int) string
}

// expandHosts returns the hosts of a pattern such as node[01:20].example.com:22. It checks that there are not too many
// before it builds their names.
func expandHosts(pattern string) ([]string, error) {
	switch {
	case pattern == "":
		return nil, errors.New("the host has no name")
	case len(pattern) > maxPatternLength:
		return nil, fmt.Errorf("the host's name is longer than %d characters", maxPatternLength)
	case strings.Contains(pattern, "="):
		// Ansible accepts this as a host name, but it may contain a password that would then be printed.
		return nil, errors.New("expected a host, but found a variable; put the variable after a host, or in a group's vars")
	case strings.HasSuffix(pattern, ":"):
		return nil, errors.New("the host's name ends in a colon, which must be followed by a port")
	}
	ranges, suffix, err := parseRanges(withoutPort(pattern))
	if err != nil {
		return nil, err
	}
	names := []string{""}
	for _, r := range ranges {
		if r.count == 0 {
			return nil, nil
		}
		longer := make([]string, 0, len(names)*r.count)
		for _, name := range names {
			for i := range r.count {
				longer = append(longer, name+r.before+r.format(r.first+i*r.step))
			}
		}
		names = longer
	}
	for i := range names {
		names[i] += suffix
	}
	return names, nil
}

func withoutPort(pattern string) string {
	for _, withPort := range []*regexp.Regexp{bracketedPort, plainPort} {
		if match := withPort.FindStringSubmatch(pattern); match != nil {
			return match[1]
		}
	}
	return pattern
}

// parseRanges returns the ranges of a pattern, and the text after the last range. If a range is empty, the pattern has no
// hosts, and only that range is returned.
func parseRanges(pattern string) (ranges []hostRange, suffix string, err error) {
	hostCount := 1
	for strings.Contains(pattern, "[") {
		before, rest, _ := strings.Cut(pattern, "[")
		bounds, after, closed := strings.Cut(rest, "]")
		if !closed {
			return nil, "", errors.New("a host range has no closing ]")
		}
		r, err := parseRange(bounds)
		switch {
		case err != nil:
			return nil, "", err
		case r.count == 0:
			return []hostRange{r}, "", nil
		case r.count > maxHostsPerPattern/hostCount:
			return nil, "", errTooManyHosts
		}
		r.before = before
		ranges = append(ranges, r)
		hostCount *= r.count
		pattern = after
	}
	return ranges, pattern, nil
}

// parseRange parses the text between the brackets of a range.
func parseRange(text string) (hostRange, error) {
	bounds := strings.Split(text, ":")
	if len(bounds) != 2 && len(bounds) != 3 {
		return hostRange{}, errors.New("a host range must be [first:last] or [first:last:step]")
	}
	first, last := cmp.Or(bounds[0], "0"), bounds[1]
	r := hostRange{step: 1, format: strconv.Itoa}
	if len(bounds) == 3 {
		step, err := strconv.Atoi(bounds[2])
		if err != nil || step < 1 {
			return r, errors.New("the step of a host range must be a number above 0")
		}
		r.step = step
	}
	var end int
	if isLetter(first) && isLetter(last) {
		r.first, end = strings.Index(letters, first), strings.Index(letters, last)
		r.format = func(i int) string { return letters[i : i+1] }
		if r.first > end {
			return r, errors.New("a host range of letters runs backwards")
		}
	} else {
		const bits = strconv.IntSize - 2 // This leaves room to compute the count without overflow.
		from, fromErr := strconv.ParseUint(first, 10, bits)
		to, toErr := strconv.ParseUint(last, 10, bits)
		switch {
		case fromErr == nil && errors.Is(toErr, strconv.ErrRange):
			return r, errTooManyHosts
		case fromErr != nil || toErr != nil:
			return r, errors.New("a host range must run from a number to a number, or from a letter to a letter")
		}
		r.first, end = int(from), int(to)
	}
	if first[0] == '0' && len(first) > 1 {
		if len(first) != len(last) {
			return r, errors.New("a host range with leading zeros needs ends of equal width, such as [01:10]")
		}
		r.format = func(i int) string { return fmt.Sprintf("%0*d", len(first), i) }
	}
	if end >= r.first {
		r.count = (end-r.first)/r.step + 1
	}
	return r, nil
}

func isLetter(s string) bool { return len(s) == 1 && strings.Contains(letters, s) }
