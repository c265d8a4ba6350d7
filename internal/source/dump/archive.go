package dump

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/mikelolasagasti/xz"
)

// unpack returns an archive's files or, if the input is not an archive, its decompressed content. The format is detected
// from the first bytes, because a pipe has no file name.
func (r *reader) unpack(in io.Reader) (archive fs.FS, plain io.Reader, err error) {
	f, size := randomAccess(in)
	packed := &limitedReader{in: in, check: func(int64) error { return r.canceled() }}
	stream := bufio.NewReader(packed)
	// The size of a pipe is known only as far as it has been read.
	expansion := func(expanded int64) error { return checkExpansion(max(size, packed.n), expanded) }
	var expanded io.Reader = stream
	switch {
	case hasSignature(stream, 0, "PK\x03\x04"), hasSignature(stream, 0, "PK\x05\x06"): // zip
		if f == nil {
			data, err := io.ReadAll(&limitedReader{in: stream, check: atMost(maxArchiveMemory, errArchiveMemory)})
			if err != nil {
				return nil, nil, err
			}
			f, size = bytes.NewReader(data), int64(len(data))
		}
		archive, err = openZip(f, size)
		return archive, nil, err
	case hasSignature(stream, 0, "\x1f\x8b"):
		expanded, err = gzip.NewReader(stream)
	case hasSignature(stream, 0, "\xfd7zXZ\x00"):
		expanded, err = xz.NewReader(stream, xz.DefaultDictMax)
	case hasSignature(stream, 0, "BZh9"), hasSignature(stream, 0, "\x28\xb5\x2f\xfd"), // bzip2, zstd
		hasSignature(stream, 0, "7z\xbc\xaf"), hasSignature(stream, 0, "Rar!"): // 7z, rar
		return nil, nil, errors.New("only tar, gzip, xz and zip archives can be read; unpack it and name the directory")
	}
	if err != nil {
		return nil, nil, archiveError(err)
	}
	stream = bufio.NewReaderSize(&limitedReader{in: expanded, check: expansion}, 64<<10)
	switch {
	case hasSignature(stream, 257, "ustar"):
		archive, err = r.repack(stream, func(expanded int64) error { return checkExpansion(cmp.Or(size, expanded), expanded) })
		return archive, nil, archiveError(err)
	case size > maxFileSize:
		return nil, nil, errFileSize
	}
	return nil, &limitedReader{in: stream, check: atMost(maxFileSize, errFileSize)}, nil
}

// randomAccess returns the input and its size if it is a regular file, and nil for a pipe.
func randomAccess(in io.Reader) (io.ReaderAt, int64) {
	if f, ok := in.(*os.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			return f, info.Size()
		}
	}
	return nil, 0
}

func hasSignature(in *bufio.Reader, offset int, signature string) bool {
	start, _ := in.Peek(offset + len(signature))
	return len(start) > offset && string(start[offset:]) == signature
}

// archiveError words the error for a truncated archive. Unlike one invalid file in an archive, truncation fails the whole
// read, because there is no way to tell which files are missing.
func archiveError(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, xz.ErrBuf) {
		return errors.New("the archive was cut short")
	}
	return err
}

func openZip(f io.ReaderAt, size int64) (fs.FS, error) {
	index, err := zip.NewReader(f, size)
	if err != nil {
		return nil, fmt.Errorf("the archive is damaged or was cut short: %w", err)
	}
	var expanded int64
	for i, entry := range index.File {
		// The declared size can be trusted, because archive/zip fails on an entry that exceeds it.
		expanded += int64(min(entry.UncompressedSize64, maxExpanded+1))
		if err := errors.Join(checkEntry(i+1, entry.Name), checkExpansion(size, expanded)); err != nil {
			return nil, err
		}
	}
	return newArchive(index, nil), nil
}

func checkEntry(number int, name string) error {
	switch {
	case number > maxEntries:
		return fmt.Errorf("the archive is over the limit of %d entries", maxEntries)
	case len(name) > maxPathLength || strings.Count(cleanName(name), "/") >= maxPathDepth:
		return fmt.Errorf("the path %.60q... is over the limit of %d bytes or %d levels", name, maxPathLength, maxPathDepth)
	}
	return nil
}

// cleanName replaces Windows separators and removes a leading "/", "./" or "../".
func cleanName(name string) string {
	return path.Clean("/" + strings.ToValidUTF8(strings.ReplaceAll(name, `\`, "/"), "?"))[1:]
}

// archiveFS is the content of an archive. Opening one of its unreadableFiles returns the reason why that file was skipped.
type archiveFS struct {
	index           *zip.Reader
	unreadableFiles map[string]error
}

// newArchive keeps only the last of several entries with the same name, as unpacking to disk would.
func newArchive(index *zip.Reader, unreadableFiles map[string]error) fs.FS {
	last := map[string]*zip.File{}
	for _, f := range index.File {
		if !strings.HasSuffix(f.Name, "/") && !strings.HasSuffix(f.Name, `\`) {
			f.Name = cleanName(f.Name)
			last[f.Name] = f
		}
	}
	index.File = slices.DeleteFunc(index.File, func(f *zip.File) bool { return last[f.Name] != f })
	return archiveFS{index, unreadableFiles}
}

func (a archiveFS) Open(name string) (fs.File, error) {
	if err := a.unreadableFiles[name]; err != nil {
		return nil, err
	}
	return a.index.Open(name)
}
