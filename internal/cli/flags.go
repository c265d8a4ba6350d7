package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// choice is a flag that takes one of a few words.
type choice[T ~string] struct {
	value   *T
	allowed []T
}

func (c choice[T]) String() string { return string(*c.value) }

func (c choice[T]) Type() string { return "string" }

func (c choice[T]) Set(word string) error {
	i := slices.IndexFunc(c.allowed, func(allowed T) bool { return strings.EqualFold(string(allowed), word) })
	if i < 0 {
		return errors.New("must be one of " + strings.Join(c.words(), ", "))
	}
	*c.value = c.allowed[i]
	return nil
}

func (c choice[T]) words() []string {
	words := make([]string, len(c.allowed))
	for i, word := range c.allowed {
		words[i] = string(word)
	}
	return words
}

// add declares the flag, with its words in the help and in completions.
func (c choice[T]) add(cmd *cobra.Command, name, shorthand, usage string) {
	cmd.Flags().VarP(c, name, shorthand, usage+": "+strings.Join(c.words(), ", "))
	complete(cmd, name, c.words())
}

func complete(cmd *cobra.Command, flag string, words []string) {
	// This fails only for a flag that was not declared.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

func flagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
		// The error for "-token=abc" quotes the whole word.
		message, _, _ := strings.Cut(err.Error(), "=")
		err = fmt.Errorf("%s%s", message, suggestion("--"+unknown.GetSpecifiedName(), names))
	}
	return usageError{err}
}

// checkFlags refuses empty values. One mostly comes from an unset shell variable, and to take --nodes "" or --context ""
// for the default would change something that was not meant.
func checkFlags(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if v := values(f); len(v) == 0 || slices.ContainsFunc(v, func(s string) bool { return strings.TrimSpace(s) == "" }) {
			err = usagef("--%s has an empty value", f.Name)
		}
	})
	return err
}

func values(f *pflag.Flag) []string {
	if list, ok := f.Value.(pflag.SliceValue); ok {
		return list.GetSlice()
	}
	return []string{f.Value.String()}
}

// names tidies a list as people type it, or as `oc get -o name` prints it.
func names(items []string, prefix string) []string {
	var tidy []string
	for _, item := range items {
		for _, name := range strings.Fields(item) {
			if name = strings.TrimPrefix(name, prefix); !slices.Contains(tidy, name) {
				tidy = append(tidy, name)
			}
		}
	}
	return tidy
}

// exclude refuses any of the other flags next to the first, for a reason.
func exclude(cmd *cobra.Command, flag, reason string, others ...string) error {
	for _, other := range others {
		if cmd.Flags().Changed(flag) && cmd.Flags().Changed(other) {
			return usagef("--%s cannot go with --%s: %s", other, flag, reason)
		}
	}
	return nil
}

// urlPassword is the password in a URL or, where there is none, the user, which is then a token.
var urlPassword = regexp.MustCompile(`^((?:\w+://)?(?:[^:/@]*:)?).*@`)

// again returns the command line that runs a command with the flags that the user gave to this one, less those to drop.
// It never repeats a credential.
func (a *app) again(cmd *cobra.Command, command string, drop ...string) []string {
	words := []string{a.host, "infra", command}
	drop = append(drop, "token", "password", "output")
	cmd.Flags().Visit(func(f *pflag.Flag) {
		name := "--" + f.Name
		if f.Name == "filename" {
			name = "-f"
		}
		switch kind := f.Value.Type(); {
		case slices.Contains(drop, f.Name):
		case kind == "bool" && f.Value.String() == "true":
			words = append(words, name)
		case kind == "bool":
			words = append(words, name+"=false")
		case f.Name == "server" || f.Name == "proxy-url":
			// No request uses the query.
			address, _, _ := strings.Cut(urlPassword.ReplaceAllString(f.Value.String(), "${1}PASSWORD@"), "?")
			words = append(words, name, address)
		case kind == "stringSlice":
			words = append(words, name, strings.Join(names(values(f), ""), ","))
		default:
			for _, value := range values(f) {
				words = append(words, name, value)
			}
		}
	})
	return words
}
