package cli

import (
	"io"
	"os"

	"golang.org/x/term"

	"github.com/infranodes/oc-infra/internal/report"
)

// newTerminal detects whether a stream is a terminal, and what the terminal supports.
func newTerminal(out io.Writer, program string) report.Terminal {
	t := report.Terminal{Out: out, Program: program}
	if fd, ok := terminalFD(out); ok {
		t.Width, _, _ = term.GetSize(fd)
		t.Interactive = os.Getenv("TERM") != "dumb"
		t.Color = t.Interactive && os.Getenv("NO_COLOR") == ""
	}
	return t
}

// terminalFD returns a stream's file descriptor, and whether the stream is a terminal.
func terminalFD(stream any) (int, bool) {
	file, ok := stream.(*os.File)
	if !ok {
		return 0, false
	}
	fd := int(file.Fd())
	return fd, term.IsTerminal(fd)
}

func isTerminal(stream any) bool {
	_, ok := terminalFD(stream)
	return ok
}
