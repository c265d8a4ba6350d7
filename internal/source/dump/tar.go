package dump

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/flate"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// repack copies the manifests of a tar, but not its logs, into a zip in memory. A tar can only be read in order, and which
// files are needed is not known until all names have been seen. Before each entry is read, checkSize is called with the
// size that the archive will have reached after it.
func (r *reader) repack(stream io.Reader, checkSize func(expanded int64) error) (fs.FS, error) {
	var counted int64
	position := &limitedReader{in: stream, check: func(n int64) error {
		r.meter.Unpacked(n - counted)
		counted = n
		return nil
	}}
	in, out := tar.NewReader(position), newZipBuilder()
	for entries, end := 1, int64(0); ; entries++ {
		h, err := in.Next()
		if errors.Is(err, io.EOF) {
			// Read to the end to detect truncation: a tar ends with two blocks of zeros, and gzip and xz end with a
			// checksum.
			if _, err := io.Copy(io.Discard, position); err != nil {
				return nil, err
			} else if position.n-end < 2*tarBlock {
				return nil, io.ErrUnexpectedEOF
			}
			return out.finish()
		} else if err != nil {
			return nil, err
		}
		if end = position.n; isRegularFile(h) {
			end += h.Size
		}
		if err := errors.Join(checkEntry(entries, h.Name), checkSize(end)); err != nil {
			return nil, err
		}
		if err := out.add(h, in); err != nil {
			return nil, err
		}
	}
}

const tarBlock = 512

// isRegularFile is false for links and also for sparse files, whose declared size is not their size in the archive.
func isRegularFile(h *tar.Header) bool {
	for key := range h.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return false
		}
	}
	return h.Typeflag == tar.TypeReg
}

// zipBuilder builds a zip in memory, of at most maxArchiveMemory bytes.
type zipBuilder struct {
	data            bytes.Buffer
	zip             *zip.Writer
	unreadableFiles map[string]error
	buffer          []byte
}

func newZipBuilder() *zipBuilder {
	b := &zipBuilder{unreadableFiles: map[string]error{}, buffer: make([]byte, 64<<10)}
	b.zip = zip.NewWriter(b)
	compressor, _ := flate.NewWriter(nil, flate.BestSpeed)
	b.zip.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		compressor.Reset(w)
		return compressor, nil
	})
	return b
}

func (b *zipBuilder) Write(p []byte) (int, error) {
	if b.data.Len()+len(p) > maxArchiveMemory {
		return 0, errArchiveMemory
	}
	return b.data.Write(p)
}

func (b *zipBuilder) add(h *tar.Header, content io.Reader) error {
	name := cleanName(h.Name)
	if h.Typeflag == tar.TypeDir || !isRelevantFile(name) {
		return nil
	}
	w, err := b.zip.Create(name)
	switch delete(b.unreadableFiles, name); {
	case err != nil:
	case !isRegularFile(h):
		b.unreadableFiles[name] = errNotRegular
	case h.Size > maxFileSize:
		b.unreadableFiles[name] = errFileSize
	default:
		_, err = io.CopyBuffer(w, content, b.buffer)
	}
	return err
}

func (b *zipBuilder) finish() (fs.FS, error) {
	if err := b.zip.Close(); err != nil {
		return nil, err
	}
	index, err := zip.NewReader(bytes.NewReader(b.data.Bytes()), int64(b.data.Len()))
	if err != nil {
		return nil, err
	}
	return newArchive(index, b.unreadableFiles), nil
}

func isRelevantFile(name string) bool {
	base := path.Base(name)
	return (isManifest(base) || base == "version" || base == "timestamp") && !isHidden(base) &&
		!slices.ContainsFunc(strings.Split(name, "/"), holdsSecrets)
}
