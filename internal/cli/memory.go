package cli

import (
	"os"
	"runtime/debug"
	"sync"
)

// tuneMemory sets the garbage collector for reading a cluster, which allocates about fifteen bytes for each that it keeps.
// Between collections the heap may grow by 23% of what is kept, where Go's default would double a large cluster, and by 23% of
// the ballast, so that a small cluster is not collected all the time. The ballast is never written, so it takes no memory.
var tuneMemory = sync.OnceValue(func() (ballast []byte) {
	if os.Getenv("GOGC") != "" {
		return nil
	}
	debug.SetGCPercent(23)
	return make([]byte, 160<<20)
})
