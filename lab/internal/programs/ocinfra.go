package programs

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// RaceEnv names the variable that, if it is not empty, makes BuildOCInfra use the race detector.
const RaceEnv = "OC_INFRA_LAB_RACE"

// BuildOCInfra builds oc-infra from this checkout into bin/test/NAME, and returns the binary's path. The path is fixed
// so that all test packages share the binary: Go does not link it again while it is up to date.
func BuildOCInfra(ctx context.Context, name, ldflags string) (string, error) {
	args, env := []string{"build", "-ldflags=-s " + ldflags}, os.Environ()
	if os.Getenv(RaceEnv) != "" {
		name, args, env = name+"-race", append(args, "-race"), append(env, "CGO_ENABLED=1")
	}
	root := filepath.Dir(labDir())
	dir := filepath.Join(root, "bin", "test", name)
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return "", err
	}
	unlock, err := lock(ctx, dir+".lock")
	if err != nil {
		return "", err
	}
	defer unlock()
	path := filepath.Join(dir, "oc-infra")
	build := exec.CommandContext(ctx, "go", append(args, "-o", path, "./cmd/oc-infra")...)
	build.Dir, build.Env = root, env
	return path, run(build)
}

// labDir returns the source directory of the lab module.
func labDir() string {
	_, thisFile, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(thisFile), "..", "..")
}
