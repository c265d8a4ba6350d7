package cli

import (
	"os"
	"runtime/debug"
	"sync"
)

const (
	// gcPercent is how much the heap may grow between collections. Go's default of 100 would double the memory that a large
	// cluster needs.
	gcPercent = 23
	// ballastBytes counts as live heap, so that the collector does not run all the time on a small cluster. The ballast is never
	// written, so it takes no physical memory.
	ballastBytes = 160 << 20
)

// tuneMemory sets the garbage collector for reading a cluster, which allocates about fifteen bytes for each byte that it keeps.
// It respects GOGC if the user has set it. OnceValue keeps the ballast alive.
var tuneMemory = sync.OnceValue(func() (ballast []byte) {
	if os.Getenv("GOGC") != "" {
		return nil
	}
	debug.SetGCPercent(gcPercent)
	return make([]byte, ballastBytes)
})
