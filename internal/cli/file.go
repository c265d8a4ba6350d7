package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// stdio is the path that means standard input or standard output.
const stdio = "-"

// readFile opens a file or standard input, and passes it to read together with a name for error messages.
func readFile[T any](stdin io.Reader, path string, read func(io.Reader, string) (T, error)) (value T, err error) {
	if path == stdio {
		return read(stdin, "standard input")
	}
	file, err := os.Open(path)
	if err != nil {
		return value, fileError(err)
	}
	defer file.Close()
	value, err = read(file, path)
	return value, fileError(err)
}

// writeFile creates a file that only its owner can read, because the file describes a cluster.
func writeFile(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return fileError(err)
	}
	return fileError(errors.Join(write(file), file.Close()))
}

// fileError removes the name of the system call, such as "open", from an error about a file.
func fileError(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", pathErr.Path, pathErr.Err)
	}
	return err
}
