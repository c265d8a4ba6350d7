package cli

import (
	"errors"
	"fmt"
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

func (e enumFlag[T]) String() string { return string(*e.value) }

func (e enumFlag[T]) Type() string { return "string" }

func (e enumFlag[T]) Set(word string) error {
	i := slices.IndexFunc(e.allowed, func(allowed T) bool { return strings.EqualFold(string(allowed), word) })
	if i < 0 {
		return errors.New("must be one of " + strings.Join(e.words(), ", "))
	}
	*e.value = e.allowed[i]
	return nil
}

func (e enumFlag[T]) words() []string {
	return lists.Map(e.allowed, func(word T) string { return string(word) })
}

// add declares the flag, and lists its words in the help and in shell completion.
func (e enumFlag[T]) add(cmd *cobra.Command, name, shorthand, usage string) {
	cmd.Flags().VarP(e, name, shorthand, usage+": "+strings.Join(e.words(), ", "))
	completeWith(cmd, name, e.words())
}

// completeWith makes the shell offer these words for a flag, instead of file names.
func completeWith(cmd *cobra.Command, flag string, words []string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

// flagError makes a usage error of an error from parsing the flags. For an unknown flag, it suggests a similar one.
func flagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
		// The value is cut off, because the error for "-token=abc" would show the token.
		message, _, _ := strings.Cut(err.Error(), "=")
		err = fmt.Errorf("%s%s", message, phrase.DidYouMean("--"+unknown.GetSpecifiedName(), names))
	}
	return usageError{err}
}

// refuseEmptyFlags fails on an empty value, which usually comes from an unset shell variable. Using the default for
// --nodes "" or --context "" would change nodes or a cluster that the user did not mean.
func refuseEmptyFlags(cmd *cobra.Command) (err error) {
	isBlank := func(value string) bool { return strings.TrimSpace(value) == "" }
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if values := flagValues(f); len(values) == 0 || slices.ContainsFunc(values, isBlank) {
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

// forbidTogether returns a usage error, which includes the reason, if the user gave both flag and any flag in others.
func forbidTogether(cmd *cobra.Command, flag, reason string, others ...string) error {
	for _, other := range others {
		if cmd.Flags().Changed(flag) && cmd.Flags().Changed(other) {
			return usagef("--%s cannot be used with --%s: %s", other, flag, reason)
		}
	}
	return nil
}
