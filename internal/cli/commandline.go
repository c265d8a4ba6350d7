package cli

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// commandLine returns the argv of a subcommand, with the flags that the user gave to cmd. It leaves out credentials, the flags
// in drop, and the flags that the subcommand does not have.
func (a *app) commandLine(cmd *cobra.Command, command string, drop ...string) []string {
	argv := []string{a.cli, "infra", command}
	if command == cmd.Name() {
		argv = append(argv, cmd.Flags().Args()...)
	}
	target, _, _ := cmd.Root().Find([]string{command}) // Callers name only commands that exist.
	keep := func(name string) bool { return target.Flag(name) != nil && !slices.Contains(drop, name) }
	return append(argv, flagArgs(cmd, keep)...)
}

// flagArgs returns the arguments that repeat each flag that the user gave and that keep accepts. It never repeats a credential
// or --output.
func flagArgs(cmd *cobra.Command, keep func(name string) bool) (args []string) {
	neverRepeated := []string{"token", "password", "output"}
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if keep(f.Name) && !slices.Contains(neverRepeated, f.Name) {
			args = append(args, repeatFlag(f)...)
		}
	})
	return args
}

// repeatFlag returns the arguments that set a flag to its current value.
func repeatFlag(f *pflag.Flag) (args []string) {
	name := "--" + f.Name
	if f.Name == "filename" {
		name = "-f"
	}
	switch value := f.Value.String(); {
	case f.Value.Type() == "bool" && value == "true":
		return []string{name}
	case f.NoOptDefVal != "": // A value that is optional must follow an equals sign.
		return []string{name + "=" + value}
	case f.Name == "server" || f.Name == "proxy-url" || f.Name == "prometheus-url":
		return []string{name, urlWithoutCredentials(value)}
	case f.Value.Type() == "stringSlice":
		return []string{name, strings.Join(splitNames(flagValues(f), ""), ",")}
	}
	for _, value := range flagValues(f) {
		args = append(args, name, value)
	}
	return args
}

// urlPassword matches a URL up to the end of its password. A user name without a password is treated as a token.
var urlPassword = regexp.MustCompile(`^((?:\w+://)?(?:[^:/@]*:)?).*@`)

// urlWithoutCredentials replaces the password with a placeholder. It drops the query, which may hold a token and which no
// request uses.
func urlWithoutCredentials(url string) string {
	address, _, _ := strings.Cut(urlPassword.ReplaceAllString(url, "${1}PASSWORD@"), "?")
	return address
}
