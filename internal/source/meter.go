package source

import (
	"fmt"
	"sync"

	"github.com/infranodes/oc-infra/internal/phrase"
)

// Meter counts the progress of a read, for a progress line. The methods of a nil Meter do nothing.
type Meter struct {
	mu            sync.Mutex
	report        func(status string)
	objects       int
	unpackedBytes int64
}

// NewMeter returns a Meter that calls report, never concurrently, with a status such as "3000 objects".
func NewMeter(report func(status string)) *Meter { return &Meter{report: report} }

// Objects counts objects that have been read.
func (m *Meter) Objects(n int) {
	if m == nil || n == 0 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.objects += n
	m.report(phrase.Count(m.objects, "object"))
}

// Unpacked counts bytes that have been extracted from an archive.
func (m *Meter) Unpacked(n int64) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	const mebibyte = 1 << 20
	before := m.unpackedBytes / mebibyte
	m.unpackedBytes += n
	if now := m.unpackedBytes / mebibyte; now > before {
		m.report(fmt.Sprintf("%d MiB unpacked", now))
	}
}
