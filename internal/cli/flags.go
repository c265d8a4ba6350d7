package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// enumFlag is a flag that accepts one of a fixed set of words.
type enumFlag[T ~string] struct {
	value   *T
	allowed []T
}

func (c enumFlag[T]) String() string { return string(*c.value) }

func (c enumFlag[T]) Type() string { return "string" }

func (c enumFlag[T]) Set(word string) error {
	i := slices.IndexFunc(c.allowed, func(allowed T) bool { return strings.EqualFold(string(allowed), word) })
	if i < 0 {
		return errors.New("must be one of " + strings.Join(c.words(), ", "))
	}
	*c.value = c.allowed[i]
	return nil
}

func (c enumFlag[T]) words() []string {
	return lists.Map(c.allowed, func(word T) string { return string(word) })
}

// add declares the flag, and lists its words in the help and in shell completion.
func (c enumFlag[T]) add(cmd *cobra.Command, name, shorthand, usage string) {
	cmd.Flags().VarP(c, name, shorthand, usage+": "+strings.Join(c.words(), ", "))
	completeWith(cmd, name, c.words())
}

// completeWith makes the shell offer these words for a flag, instead of file names.
func completeWith(cmd *cobra.Command, flag string, words []string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

func flagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
		// The error for "-token=abc" would show the token.
		message, _, _ := strings.Cut(err.Error(), "=")
		err = fmt.Errorf("%s%s", message, phrase.DidYouMean("--"+unknown.GetSpecifiedName(), names))
	}
	return usageError{err}
}

// refuseEmptyFlags fails on an empty value, which usually comes from an unset shell variable. Using the default for
// --nodes "" or --context "" would change nodes or a cluster that the user did not mean.
func refuseEmptyFlags(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if v := flagValues(f); len(v) == 0 || slices.ContainsFunc(v, func(s string) bool { return strings.TrimSpace(s) == "" }) {
			err = usagef("--%s has an empty value", f.Name)
		}
	})
	return err
}

func flagValues(f *pflag.Flag) []string {
	if list, ok := f.Value.(pflag.SliceValue); ok {
		return list.GetSlice()
	}
	return []string{f.Value.String()}
}

// splitNames splits a list flag's items at spaces, and drops duplicates and a prefix such as "node/", so that the flag
// accepts the output of `oc get -o name`.
func splitNames(items []string, prefix string) (names []string) {
	for name := range strings.FieldsSeq(strings.Join(items, " ")) {
		names = lists.AppendUnique(names, strings.TrimPrefix(name, prefix))
	}
	return names
}

// forbidTogether returns an error that gives the reason if a flag is used together with one of the others.
func forbidTogether(cmd *cobra.Command, flag, reason string, others ...string) error {
	for _, other := range others {
		if cmd.Flags().Changed(flag) && cmd.Flags().Changed(other) {
			return usagef("--%s cannot be used with --%s: %s", other, flag, reason)
		}
	}
	return nil
}

// urlPassword matches a URL up to the end of its password. A user name without a password is treated as a token.
var urlPassword = regexp.MustCompile(`^((?:\w+://)?(?:[^:/@]*:)?).*@`)

// commandLine returns the argv of a subcommand, with the flags that the user gave to cmd. It leaves out credentials, the flags
// in drop, and the flags that the subcommand does not have.
func (a *app) commandLine(cmd *cobra.Command, command string, drop ...string) []string {
	words := []string{a.cli, "infra", command}
	if command == cmd.Name() {
		words = append(words, cmd.Flags().Args()...)
	}
	target, _, _ := cmd.Root().Find([]string{command}) // Callers name only commands that exist.
	keep := func(name string) bool { return target.Flag(name) != nil && !slices.Contains(drop, name) }
	return append(words, flagWords(cmd, keep)...)
}

// flagWords returns the arguments that repeat those of the user's flags which pass the test. It never includes a credential.
func flagWords(cmd *cobra.Command, keep func(name string) bool) (words []string) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		name := "--" + f.Name
		if f.Name == "filename" {
			name = "-f"
		}
		switch kind := f.Value.Type(); {
		case !keep(f.Name) || slices.Contains([]string{"token", "password", "output"}, f.Name):
		case kind == "bool" && f.Value.String() == "true":
			words = append(words, name)
		case kind == "bool":
			words = append(words, name+"=false")
		case f.NoOptDefVal != "":
			words = append(words, name+"="+f.Value.String())
		case f.Name == "server" || f.Name == "proxy-url" || f.Name == "prometheus-url":
			// The query is dropped, because it may hold a token and no request uses it.
			address, _, _ := strings.Cut(urlPassword.ReplaceAllString(f.Value.String(), "${1}PASSWORD@"), "?")
			words = append(words, name, address)
		case kind == "stringSlice":
			words = append(words, name, strings.Join(splitNames(flagValues(f), ""), ","))
		default:
			for _, value := range flagValues(f) {
				words = append(words, name, value)
			}
		}
	})
	return words
}
