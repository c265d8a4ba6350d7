package lab

import (
	"context"

	"github.com/infranodes/oc-infra/internal/timing"
	"github.com/infranodes/oc-infra/lab/internal/programs"
)

// OCInfra returns the path of an oc-infra binary that is built from this checkout, with shorter waits than a release
// has. All test packages share the binary, so do not change its directory.
func OCInfra(ctx context.Context) (string, error) {
	return programs.BuildOCInfra(ctx, "short-waits", timing.LabFlag)
}

// OCInfraWithDefaultWaits is like OCInfra, but the binary waits as long as a release does.
func OCInfraWithDefaultWaits(ctx context.Context) (string, error) {
	return programs.BuildOCInfra(ctx, "default-waits", "")
}

// OCInfraEnv returns the whole environment for a run of oc-infra in a test: the given variables, and two for the Go
// runtime. GOGC saves CPU time at the cost of memory. GORACE makes a data race end the run, so that the test fails.
func OCInfraEnv(variables ...string) []string {
	return append([]string{"GOGC=400", "GORACE=halt_on_error=1"}, variables...)
}
