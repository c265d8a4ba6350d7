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

// These are the signatures by which a format is detected.
const (
	zipSignature      = "PK\x03\x04"
	emptyZipSignature = "PK\x05\x06"
	gzipSignature     = "\x1f\x8b"
	xzSignature       = "\xfd7zXZ\x00"
	bzip2Signature    = "BZh9"
	zstdSignature     = "\x28\xb5\x2f\xfd"
	sevenZipSignature = "7z\xbc\xaf"
	rarSignature      = "Rar!"

	tarSignature       = "ustar"
	tarSignatureOffset = 257
)

// unpack returns an archive's files or, if the input is not an archive, its decompressed content. The format is detected
// from the first bytes, because a pipe has no file name.
func (r *reader) unpack(in io.Reader) (archive fs.FS, plain io.Reader, err error) {
	regularFile, size := randomAccess(in)
	// This reader sets no limit. It counts the compressed bytes, and stops when the read is canceled.
	compressed := &limitedReader{in: in, check: func(int64) error { return r.canceled() }}
	stream := bufio.NewReader(compressed)
	if hasSignature(stream, 0, zipSignature, emptyZipSignature) {
		if regularFile != nil {
			archive, err = openZip(regularFile, size)
		} else {
			archive, err = openPipedZip(stream)
		}
		return archive, nil, err
	}

	expanded, err := decompress(stream)
	if err != nil {
		return nil, nil, describeTruncation(err)
	}
	// For a pipe, size is 0, so the expanded size is compared with the bytes that have been read so far.
	checkRead := func(expanded int64) error { return checkExpansion(max(size, compressed.total), expanded) }
	stream = bufio.NewReaderSize(&limitedReader{in: expanded, check: checkRead}, 64<<10)
	switch {
	case hasSignature(stream, tarSignatureOffset, tarSignature):
		// This checks the size that an entry declares before it is read. For a pipe, the ratio cannot be known that early.
		checkDeclared := func(expanded int64) error { return checkExpansion(cmp.Or(size, expanded), expanded) }
		archive, err = r.tarToZip(stream, checkDeclared)
		return archive, nil, describeTruncation(err)
	case size > maxFileSize:
		return nil, nil, errFileSize
	}
	return nil, &limitedReader{in: stream, check: failAbove(maxFileSize, errFileSize)}, nil
}

// decompress returns the content of a gzip or xz stream, or the stream itself if it is not compressed.
func decompress(stream *bufio.Reader) (io.Reader, error) {
	switch {
	case hasSignature(stream, 0, gzipSignature):
		return gzip.NewReader(stream)
	case hasSignature(stream, 0, xzSignature):
		return xz.NewReader(stream, xz.DefaultDictMax)
	case hasSignature(stream, 0, bzip2Signature, zstdSignature, sevenZipSignature, rarSignature):
		return nil, errors.New("only tar, gzip, xz and zip archives can be read; unpack it and pass the directory instead")
	}
	return stream, nil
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

// hasSignature reports whether the input has one of the signatures at an offset. It consumes nothing.
func hasSignature(in *bufio.Reader, offset int, signatures ...string) bool {
	return slices.ContainsFunc(signatures, func(signature string) bool {
		start, _ := in.Peek(offset + len(signature))
		return len(start) > offset && string(start[offset:]) == signature
	})
}

// describeTruncation gives a clear message to the error for a truncated archive, and returns other errors unchanged.
// Truncation fails the whole read, whereas one invalid file in an archive does not, because there is no way to tell which
// files are missing.
func describeTruncation(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, xz.ErrBuf) {
		return errors.New("the archive was cut short")
	}
	return err
}

// openPipedZip reads a whole zip into memory, because the index of a zip is at its end.
func openPipedZip(stream io.Reader) (fs.FS, error) {
	data, err := io.ReadAll(&limitedReader{in: stream, check: failAbove(maxArchiveMemory, errArchiveMemory)})
	if err != nil {
		return nil, err
	}
	return openZip(bytes.NewReader(data), int64(len(data)))
}

func openZip(f io.ReaderAt, size int64) (fs.FS, error) {
	index, err := zip.NewReader(f, size)
	if err != nil {
		return nil, fmt.Errorf("the archive is damaged or was cut short: %w", err)
	}
	var expanded int64
	for i, entry := range index.File {
		// The declared size can be trusted, because archive/zip fails on an entry that exceeds it.
		expanded += int64(min(entry.UncompressedSize64, maxExpandedSize+1))
		if err := errors.Join(checkArchiveEntry(i+1, entry.Name), checkExpansion(size, expanded)); err != nil {
			return nil, err
		}
	}
	return newArchive(index, nil), nil
}

// checkArchiveEntry enforces the limits on the number of entries and on their paths. number starts at 1.
func checkArchiveEntry(number int, name string) error {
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

// newArchive returns the files of a zip under their cleaned names. Of several entries with the same name it keeps the last,
// as unpacking to disk would.
func newArchive(index *zip.Reader, unreadableFiles map[string]error) fs.FS {
	last := map[string]*zip.File{}
	for _, f := range index.File {
		if !strings.HasSuffix(f.Name, "/") && !strings.HasSuffix(f.Name, `\`) {
			f.Name = cleanName(f.Name)
			last[f.Name] = f
		}
	}
	index.File = slices.DeleteFunc(index.File, func(f *zip.File) bool { return last[f.Name] != f })
	return archiveFS{index: index, unreadableFiles: unreadableFiles}
}

func (a archiveFS) Open(name string) (fs.File, error) {
	if err := a.unreadableFiles[name]; err != nil {
		return nil, err
	}
	return a.index.Open(name)
}
