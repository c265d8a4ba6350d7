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

// tarToZip copies the manifests of a tar, but not its logs, into a zip in memory. A tar can only be read in order, and which
// files are needed is not known until all names have been seen. Before each entry is read, checkSize is called with the
// size that the archive will have reached after it.
func (r *reader) tarToZip(stream io.Reader, checkSize func(expanded int64) error) (fs.FS, error) {
	var reported int64
	counter := &limitedReader{in: stream, check: func(total int64) error {
		r.meter.Unpacked(total - reported)
		reported = total
		return nil
	}}
	in := tar.NewReader(counter)
	out := newZipBuilder()
	var entryEnd int64 // This is the offset in the tar at which the latest entry ends.
	for number := 1; ; number++ {
		h, err := in.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		entryEnd = counter.total
		if isRegularFile(h) {
			entryEnd += h.Size
		}
		if err := errors.Join(checkArchiveEntry(number, h.Name), checkSize(entryEnd)); err != nil {
			return nil, err
		}
		if err := out.add(h, in); err != nil {
			return nil, err
		}
	}
	// Read to the end to detect truncation: a tar ends with two blocks of zeros, and gzip and xz end with a checksum.
	if _, err := io.Copy(io.Discard, counter); err != nil {
		return nil, err
	}
	if counter.total-entryEnd < 2*tarBlockSize {
		return nil, io.ErrUnexpectedEOF
	}
	return out.finish()
}

const tarBlockSize = 512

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
	if h.Typeflag == tar.TypeDir || !mayBeRead(name) {
		return nil
	}
	w, err := b.zip.Create(name)
	if err != nil {
		return err
	}
	delete(b.unreadableFiles, name) // This entry replaces any earlier entry with the same name.
	switch {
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

// mayBeRead reports whether a file of an archive could be needed: a manifest, or the version or timestamp of a gather.
func mayBeRead(name string) bool {
	base := path.Base(name)
	return (isManifest(base) || base == "version" || base == "timestamp") && !isHidden(base) &&
		!slices.ContainsFunc(strings.Split(name, "/"), holdsSecrets)
}
