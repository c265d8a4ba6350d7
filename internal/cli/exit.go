package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/internal/redact"
	"github.com/infranodes/oc-infra/internal/report"
)

// The exit codes.
const (
	exitOK = 0
	// exitNo means that the command ran, and its answer is no: a blocked plan, a failed run, a failed audit.
	exitNo = 1
	// exitError means that there is no answer: bad usage, unreadable input, no connection.
	exitError = 2
)

// errNo ends a command that has already printed why its answer is no.
var errNo = errors.New("the answer is no")

// usageError is a mistake on the command line, with which the help can assist.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// exit is the one place where an error is printed and becomes an exit code.
func (a *app) exit(cmd *cobra.Command, err error) int {
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, errNo):
		return exitNo
	case errors.Is(err, context.Canceled):
		err = errors.New("interrupted; nothing was changed")
	}
	a.stderr.Error(errors.New(redact.URLs(err.Error())))
	if _, ok := errors.AsType[usageError](err); ok {
		_ = a.stderr.Hints(report.Hint{Text: fmt.Sprintf("See %q.", cmd.CommandPath()+" --help")})
	}
	return exitError
}
