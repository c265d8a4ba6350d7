// Package programs finds or installs the programs that the lab runs.
package programs

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

const (
	// CacheEnv names the variable that overrides where programs are installed.
	CacheEnv = "OC_INFRA_LAB_CACHE"
	// SourceEnv names the variable that forces one source, "conda" or "go", and ignores PATH.
	SourceEnv = "OC_INFRA_LAB_PROGRAMS"
)

// Paths says where each program is.
type Paths struct {
	Etcd, APIServer, Scheduler, ControllerManager string
	// OC is the path of oc, or of kubectl if the programs were built from Go modules.
	OC string
}

func (p *Paths) byName() map[string]*string {
	return map[string]*string{
		"etcd":                    &p.Etcd,
		"kube-apiserver":          &p.APIServer,
		"kube-scheduler":          &p.Scheduler,
		"kube-controller-manager": &p.ControllerManager,
		"oc":                      &p.OC,
	}
}

// Find looks for each program on PATH and then in the cache. It installs the programs into the cache on first use.
func Find(ctx context.Context, log io.Writer) (Paths, error) {
	forced := os.Getenv(SourceEnv)
	var paths Paths
	missing := paths.byName()
	for name, path := range missing {
		if found, err := exec.LookPath(name); err == nil && forced == "" {
			*path = found
			delete(missing, name)
		}
	}
	if len(missing) == 0 {
		return paths, nil
	}
	cache, err := cacheDir()
	if err != nil {
		return Paths{}, err
	}
	unlock, err := lock(ctx, filepath.Join(cache, "lock"))
	if err != nil {
		return Paths{}, err
	}
	defer unlock()

	from, err := choose(cache, forced)
	if err != nil {
		return Paths{}, err
	}
	if err := from.ensure(ctx, cache, log); err != nil {
		return Paths{}, err
	}
	for name, path := range missing {
		if name == "oc" {
			name = from.client
		}
		*path = filepath.Join(cache, from.dir, "bin", name)
	}
	return paths, nil
}

func choose(cache, forced string) (source, error) {
	switch {
	case forced == "conda":
		return condaForge, nil
	case forced == "go":
		return goModules, nil
	case forced != "":
		return source{}, fmt.Errorf("%s is %q: want conda or go", SourceEnv, forced)
	case condaForge.installed(cache):
		return condaForge, nil
	case goModules.installed(cache) || condaClient() == "":
		return goModules, nil
	default:
		return condaForge, nil
	}
}

func cacheDir() (string, error) {
	base, err := os.UserCacheDir()
	if err != nil && os.Getenv(CacheEnv) == "" {
		return "", fmt.Errorf("set %s: %w", CacheEnv, err)
	}
	dir, err := filepath.Abs(cmp.Or(os.Getenv(CacheEnv), filepath.Join(base, "oc-infra-lab")))
	if err != nil {
		return "", err
	}
	return dir, os.MkdirAll(dir, 0o750)
}

// lock keeps test packages that run side by side from writing the same files.
func lock(ctx context.Context, path string) (unlock func(), err error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = file.Close() }
	for {
		switch err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err {
		case nil:
			return unlock, nil
		case syscall.EWOULDBLOCK:
		default:
			unlock()
			return nil, fmt.Errorf("locking %s: %w", path, err)
		}
		select {
		case <-ctx.Done():
			unlock()
			return nil, fmt.Errorf("waiting for %s: %w", path, ctx.Err())
		case <-time.After(50 * time.Millisecond):
		}
	}
}
