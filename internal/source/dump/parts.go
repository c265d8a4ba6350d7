package dump

import (
	"cmp"
	"runtime"
	"slices"

	"github.com/infranodes/oc-infra/internal/source/trim"
)

// partSlots limits how many parts are decoded at the same time, over all files. There are more slots than cores, so that the
// cores have work while the next parts are being split off.
var partSlots = make(chan struct{}, 4*runtime.GOMAXPROCS(0))

// part is a document or a few list items that a goroutine decodes in parallel with the rest of their file. Its text may have
// only the anchors that yamlfilter added, because the file's own aliases must be counted against one limit for the whole
// file.
type part struct {
	decoder
	err  error
	done chan struct{}
}

// startPart runs decode in a new goroutine, with a decoder of its own. It does not wait for decode, so an error that it
// returns is from an earlier part.
func (d *decoder) startPart(decode func(*decoder) error) error {
	p := &part{
		decoder: decoder{reader: d.reader, mayBeHandWritten: d.mayBeHandWritten, converter: converter{isPart: true}},
		done:    make(chan struct{}),
	}
	d.parts = append(d.parts, p)
	partSlots <- struct{}{}
	go func() {
		p.err = decode(&p.decoder)
		p.converter = converter{} // This frees the text and its syntax tree.
		<-partSlots
		close(p.done)
	}()
	if err := d.joinParts(cap(partSlots)); err != nil {
		_ = d.joinAllParts() // Only the first error in a file is reported.
		return err
	}
	return nil
}

// joinParts waits for the oldest parts until at most maxPending remain, and adds their content to d. It goes in the order of
// the file and returns the first error, so the result does not depend on which goroutine finishes first.
func (d *decoder) joinParts(maxPending int) (err error) {
	for len(d.parts) > maxPending {
		p := d.parts[0]
		d.parts = slices.Delete(d.parts, 0, 1)
		<-p.done
		err = cmp.Or(err, p.err)
		d.add(p.content)
	}
	return err
}

func (d *decoder) joinAllParts() error { return d.joinParts(0) }

// add appends the content of a later part of the same file.
func (c *content) add(later content) {
	for _, o := range later.objects {
		c.objects = trim.Append(c.objects, o)
	}
	c.listedKinds = append(c.listedKinds, later.listedKinds...)
	c.headers = append(c.headers, later.headers...)
	c.typoWarnings = append(c.typoWarnings, later.typoWarnings...)
	c.typoWarnings = c.typoWarnings[:min(len(c.typoWarnings), maxTypoWarnings)]
	c.hasKubernetesObjects = c.hasKubernetesObjects || later.hasKubernetesObjects
}
