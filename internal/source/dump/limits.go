package dump

import (
	"cmp"
	"fmt"
	"io"
)

// The limits on input. docs/input.md compares each with the sizes of real clusters.
const (
	// maxFileSize bounds a file that is parsed. Logs are not parsed, so they may be of any size.
	maxFileSize = 2 << 30
	// maxDocumentSize bounds the text that is parsed at once: one document, or one item of a long list.
	maxDocumentSize = 8 << 20
	// maxDocuments bounds the documents and list items of one Read, including those of kinds that were not requested.
	maxDocuments = 1_000_000
	// maxNesting is the YAML library's limit on depth. The JSON reader uses it too.
	maxNesting = 10_000
	// maxAliasedValues bounds the values that YAML aliases may add to one file. Dumps have no aliases, and manifests have
	// few.
	maxAliasedValues = 100_000
	// An aliased string counts as one more value for every bytesPerAliasedValue bytes. Its copies share memory here, but a
	// patch or a snapshot file writes each copy in full.
	bytesPerAliasedValue = 100

	// The remaining limits apply to archives.
	maxEntries      = 1_000_000
	maxPathDepth    = 100
	maxPathLength   = 4096
	maxExpandedSize = 64 << 30
	// maxCompressionRatio bounds an archive's compression ratio, once it has expanded to more than ratioCheckedAbove bytes.
	maxCompressionRatio = 200
	ratioCheckedAbove   = 1 << 30
	// maxArchiveMemory bounds the compressed manifests of a tar, or the whole of a piped zip, which are held in memory.
	maxArchiveMemory = 256 << 20
)

var (
	errFileSize       = fmt.Errorf("the file is over the limit of %d GiB", maxFileSize>>30)
	errDocumentSize   = fmt.Errorf("a document or list item is over the limit of %d MiB", maxDocumentSize>>20)
	errTooManyObjects = fmt.Errorf("the input is over the limit of %d objects", maxDocuments)
	errArchiveMemory  = fmt.Errorf("the archive needs over %d MiB of memory; unpack it and pass the directory instead", maxArchiveMemory>>20)
)

// checkExpansion returns an error if an archive of packed bytes expands too far.
func checkExpansion(packed, expanded int64) error {
	switch {
	case expanded > maxExpandedSize || expanded < 0:
		return fmt.Errorf("the archive expands past the limit of %d GiB", maxExpandedSize>>30)
	case expanded > ratioCheckedAbove && expanded/maxCompressionRatio > packed:
		return fmt.Errorf("the archive expands past the limit of %d times its size", maxCompressionRatio)
	}
	return nil
}

// limitedReader passes the total number of bytes read to check. Once check returns an error, every Read fails.
type limitedReader struct {
	in    io.Reader
	total int64
	check func(total int64) error
	err   error
}

func (r *limitedReader) Read(p []byte) (n int, err error) {
	if r.err == nil {
		n, r.err = r.in.Read(p)
		r.total += int64(n)
		r.err = cmp.Or(r.check(r.total), r.err)
	}
	return n, r.err
}

// failAbove returns a check for a limitedReader that returns err once more than limit bytes have been read.
func failAbove(limit int64, err error) func(int64) error {
	return func(total int64) error {
		if total > limit {
			return err
		}
		return nil
	}
}
