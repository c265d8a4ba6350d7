package dump

import (
	"cmp"
	"runtime"
	"slices"

	"github.com/infranodes/oc-infra/internal/source/trim"
)

// partSlots bounds the parts that are being decoded, over all files. There are more slots than cores, so that no core waits
// for a file to be split.
var partSlots = make(chan struct{}, 4*runtime.GOMAXPROCS(0))

// part is a document or a few list items that are decoded beside the rest of their file. It must have no anchors but the
// filter's, because a file's own aliases are counted for the whole file.
type part struct {
	decoder
	err  error
	done chan struct{}
}

// startPart runs decode on another core, with a decoder of its own. Its error is that of an earlier part.
func (d *decoder) startPart(decode func(*decoder) error) error {
	p := &part{decoder: decoder{reader: d.reader, mayHaveTypos: d.mayHaveTypos, converter: converter{isPart: true}}, done: make(chan struct{})}
	d.parts = append(d.parts, p)
	partSlots <- struct{}{}
	go func() {
		p.err = decode(&p.decoder)
		p.converter = converter{} // This frees the text and its syntax tree.
		<-partSlots
		close(p.done)
	}()
	if err := d.joinParts(cap(partSlots)); err != nil {
		_ = d.joinParts(0) // Only the first error in a file is reported.
		return err
	}
	return nil
}

// joinParts waits for the oldest parts until only so many are left. It adds their content in the order of the file, and
// returns the first error, so the result does not depend on which part ends first.
func (d *decoder) joinParts(left int) (err error) {
	for ; len(d.parts) > left; d.parts = slices.Delete(d.parts, 0, 1) {
		p := d.parts[0]
		<-p.done
		err = cmp.Or(err, p.err)
		for _, o := range p.objects {
			d.objects = trim.Append(d.objects, o)
		}
		d.lists, d.headers = append(d.lists, p.lists...), append(d.headers, p.headers...)
		d.typoWarnings = append(d.typoWarnings, p.typoWarnings[:min(len(p.typoWarnings), maxTypoWarnings-len(d.typoWarnings))]...)
		d.recognized = d.recognized || p.recognized
	}
	return err
}
