package dump

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// tree is a directory of input.
type tree struct {
	fsys fs.FS
	// label is how the user named the root of fsys.
	label string
}

// collection is a group of files with one rule for what their silence means: a gather, or manifests.
type collection interface {
	files() []*file
	// sight and capturedAt are valid once the files are loaded.
	sight(cluster.Kind) cluster.KindCoverage
	capturedAt() time.Time
}

func (t tree) file(name string) *file {
	return &file{fsys: t.fsys, name: name, label: filepath.Join(t.label, filepath.FromSlash(name))}
}

// failed stands for a directory that could not be listed.
func (t tree) failed(name string, err error) *file {
	f := t.file(name)
	f.err = withoutPath(err)
	return f
}

// collections finds the Insights archives, the gathers and the manifests outside them. That is their order of
// precedence, from the lowest, because Insights masks what a gather of the same cluster has whole.
func (t tree) collections(kinds []cluster.Kind) []collection {
	var archives, gathers []collection
	var loose manifests
	var walk func(dir string, inGather bool)
	walk = func(dir string, inGather bool) {
		entries, err := fs.ReadDir(t.fsys, dir)
		if err != nil && !inGather {
			loose = append(loose, t.failed(dir, err))
		}
		isRoot := t.isGather(dir, entries)
		if !isRoot && t.isInsights(dir, entries) {
			archives = append(archives, newInsights(t, dir, kinds))
			return
		}
		if isRoot {
			gathers, inGather = append(gathers, newGather(t, dir, kinds)), true
		}
		for _, entry := range entries {
			switch name := entry.Name(); {
			case hidden(name), holdsSecrets(name), isRoot && (name == clusterDir || name == namespacesDir || name == "insights-data"):
			case entry.IsDir():
				// Some gather images put a second tree inside the first.
				walk(path.Join(dir, name), inGather)
			case !inGather && entry.Type()&^fs.ModeSymlink == 0 && isManifest(name):
				loose = append(loose, t.file(path.Join(dir, name)))
			}
		}
	}
	walk(".", false)
	return slices.Concat(archives, gathers, []collection{loose})
}

func isManifest(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
}

func has(entries []fs.DirEntry, name string) bool {
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
}

// hidden covers .git, and the ._NAME.yaml files that macOS adds to archives.
func hidden(name string) bool { return strings.HasPrefix(name, ".") }

// holdsSecrets matters when the path given is part of a gather, below its root.
func holdsSecrets(name string) bool { return name == "secrets" || name == "secrets.yaml" }

// exists is true of a file that cannot be examined, so that reading it reports why.
func (t tree) exists(name string) bool {
	_, err := fs.Stat(t.fsys, name)
	return !errors.Is(err, fs.ErrNotExist)
}

// subdirs is empty for a directory that cannot be listed, whose content thereby stays unseen.
func (t tree) subdirs(dir string) []string {
	entries, _ := fs.ReadDir(t.fsys, dir)
	var names []string
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

// small returns the start of a file that is not a manifest, or nothing if it cannot be read.
func (t tree) small(name string) []byte {
	f, err := t.fsys.Open(name)
	if err != nil {
		return nil
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(yamldoc.NewTextReader(f), maxHeld))
	return data
}
