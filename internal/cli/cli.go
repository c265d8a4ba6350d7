// Package cli implements the commands. Each command has a file with its options, a constructor that declares its help
// and flags, and a run method.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/infranodes/oc-infra/internal/redact"
	"github.com/infranodes/oc-infra/internal/report"
)

const (
	exitOK = 0
	// exitFailed means that the command worked and its result is negative: a blocked plan, a failed run or a failed audit.
	exitFailed = 1
	// exitError means that there is no result, because of bad usage, unreadable input or no connection.
	exitError = 2
)

// errFailed ends a command with exitFailed. The command has already printed the reason.
var errFailed = errors.New("the result is negative")

func failIf(failed bool) error {
	if failed {
		return errFailed
	}
	return nil
}

// usageError is a mistake on the command line. Its message is followed by a pointer to the help.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main runs the process's command line, and returns its exit code.
func Main() int {
	// The Kubernetes libraries log the errors that they also return, so their logs would only repeat our messages.
	klog.SetLogger(klog.Logger{})
	rest.SetDefaultWarningHandler(rest.NoWarnings{})

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	return Run(ctx, os.Args, genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr})
}

// Run runs a command line, whose first word is the program's path, and returns its exit code.
func Run(ctx context.Context, argv []string, streams genericiooptions.IOStreams) int {
	binary := strings.TrimSuffix(filepath.Base(argv[0]), ".exe")
	args := argv[1:]
	// To complete a plugin's arguments, kubectl runs kubectl_complete-PLUGIN and oc runs oc_complete-PLUGIN.
	if host, plugin, ok := strings.Cut(binary, "_complete-"); ok {
		binary = host + "-" + plugin
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	a := newApp(binary, streams)
	root := a.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	return a.exit(cmd, err)
}

// app holds the streams and the flags, which all commands share.
type app struct {
	genericiooptions.IOStreams
	// cli is the program that runs this plugin: "oc" or "kubectl".
	cli            string
	stdout, stderr report.Terminal
	kubeconfig     kubeconfig
	management     managementFlags
	// suggest is set once the flags are parsed.
	suggest suggester
}

func newApp(binary string, streams genericiooptions.IOStreams) *app {
	a := &app{IOStreams: streams, cli: "oc", kubeconfig: newKubeconfig()}
	if strings.HasPrefix(binary, "kubectl") {
		a.cli = "kubectl"
	}
	a.stdout = newTerminal(streams.Out, a.name())
	a.stderr = newTerminal(streams.ErrOut, a.name())
	return a
}

// useFlags runs before every command. It checks the parsed flags, and saves them for the commands that the output suggests.
func (a *app) useFlags(cmd *cobra.Command, _ []string) error {
	a.suggest = newSuggester(cmd)
	a.stdout.AddFlags, a.stderr.AddFlags = a.suggest.command, a.suggest.command
	if err := refuseEmptyFlags(cmd); err != nil {
		return err
	}
	warnOfUnusedKubectlFlags(a, cmd)
	return nil
}

// name is what the user types to run this program.
func (a *app) name() string { return a.cli + " infra" }

// exit prints a command's error, if it has not been printed yet, and returns the exit code.
func (a *app) exit(cmd *cobra.Command, err error) int {
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, errFailed):
		return exitFailed
	case errors.Is(err, context.Canceled):
		err = errors.New("interrupted; nothing was changed")
	}
	printError(a, err)
	if _, ok := errors.AsType[usageError](err); ok {
		_ = a.stderr.Hints(report.Hint{Text: fmt.Sprintf("See %q.", cmd.CommandPath()+" --help")})
	}
	return exitError
}

// printError hides the credentials in an error's URLs, and adds the flags of this run to the commands that the error suggests.
func printError(a *app, err error) {
	a.stderr.Error(errors.New(a.suggest.text(redact.MaskURLs(err.Error()))))
}
