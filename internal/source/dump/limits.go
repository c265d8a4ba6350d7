package dump

import (
	"cmp"
	"fmt"
	"io"
)

// The limits on input. docs/input.md gives each beside what real clusters produce.
const (
	// maxFileSize bounds a file that is parsed. Logs may be any size.
	maxFileSize = 2 << 30
	// maxHeld bounds the text that is in memory as a syntax tree at one time: a document, or an item of a long list.
	maxHeld = 8 << 20
	// maxDocuments bounds the documents and list items of one read, wanted or not.
	maxDocuments = 1_000_000
	// maxNesting is the YAML library's own limit, which JSON shares.
	maxNesting = 10_000
	// maxAliased bounds the values that aliases may add to one file. Dumps have no aliases, and manifests a few.
	maxAliased = 100_000
	// aliasedText is how many bytes of a text count as one more value: each copy is written out in a patch or a snapshot.
	aliasedText = 100

	maxEntries    = 1_000_000
	maxPathDepth  = 100
	maxPathLength = 4096
	maxExpanded   = 64 << 30
	// maxRatio bounds how many times its own size an archive may expand to, once it is past anyRatioBelow.
	maxRatio      = 200
	anyRatioBelow = 1 << 30
	// maxKept bounds the compressed manifests of a tar, or the whole of a piped zip, which are held in memory.
	maxKept = 256 << 20
)

var (
	errFileSize  = fmt.Errorf("the file is over the limit of %d GiB", maxFileSize>>30)
	errHeld      = fmt.Errorf("a document or list item is over the limit of %d MiB", maxHeld>>20)
	errDocuments = fmt.Errorf("the input is over the limit of %d objects", maxDocuments)
	errKept      = fmt.Errorf("the archive needs over %d MiB of memory; unpack it and name the directory", maxKept>>20)
)

// checkExpansion judges an archive of which packed bytes give, or claim to give, expanded ones.
func checkExpansion(packed, expanded int64) error {
	switch {
	case expanded > maxExpanded || expanded < 0:
		return fmt.Errorf("the archive expands past the limit of %d GiB", maxExpanded>>30)
	case expanded > anyRatioBelow && expanded/maxRatio > packed:
		return fmt.Errorf("the archive expands past the limit of %d times its size", maxRatio)
	}
	return nil
}

// gauge counts the bytes that pass, and fails for good once check objects to their total.
type gauge struct {
	in    io.Reader
	n     int64
	check func(total int64) error
	err   error
}

func (g *gauge) Read(p []byte) (n int, err error) {
	if g.err == nil {
		n, g.err = g.in.Read(p)
		g.n += int64(n)
		g.err = cmp.Or(g.check(g.n), g.err)
	}
	return n, g.err
}

func atMost(limit int64, err error) func(int64) error {
	return func(total int64) error {
		if total > limit {
			return err
		}
		return nil
	}
}
