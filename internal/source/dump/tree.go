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
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// tree is an input directory, on disk or in an archive.
type tree struct {
	fsys fs.FS
	// label is how the user named the root of fsys.
	label string
}

// fileSet is a must-gather or inspect directory, an Insights archive, or plain manifests. Each type has its own rule for
// when a missing file proves that the cluster has no such object.
type fileSet interface {
	files() []*file
	// coverage and capturedAt may be called only after the files have been loaded.
	coverage(cluster.Kind) cluster.KindCoverage
	capturedAt() time.Time
}

func (t tree) file(name string) *file {
	return &file{fsys: t.fsys, name: name, label: filepath.Join(t.label, filepath.FromSlash(name))}
}

// failedFile returns a placeholder that reports the error of a directory that could not be listed.
func (t tree) failedFile(name string, err error) *file {
	f := t.file(name)
	f.err = withoutPath(err)
	return f
}

// findFileSets returns the Insights archives, then the gathers, then the other manifests. Later sets take precedence,
// because Insights masks values that a gather of the same cluster has in full.
func (t tree) findFileSets(kinds []cluster.Kind) []fileSet {
	var insightsArchives, gathers []fileSet
	var manifestFiles manifests
	var walk func(dir string, inGather bool)
	walk = func(dir string, inGather bool) {
		entries, err := fs.ReadDir(t.fsys, dir)
		if err != nil && !inGather {
			manifestFiles = append(manifestFiles, t.failedFile(dir, err))
		}
		isGatherRoot := t.isGather(dir, entries)
		if !isGatherRoot && t.isInsights(dir, entries) {
			insightsArchives = append(insightsArchives, newInsights(t, dir, kinds))
			return
		}
		if isGatherRoot {
			gathers = append(gathers, newGather(t, dir, kinds))
			inGather = true
		}
		for _, entry := range entries {
			name := entry.Name()
			isFileOrLink := entry.Type()&^fs.ModeSymlink == 0
			switch {
			case isHidden(name), holdsSecrets(name):
			case isGatherRoot && (name == clusterDir || name == namespacesDir || name == "insights-data"):
				// newGather has found the files of the first two directories. The Insights data in a gather is not read.
			case entry.IsDir():
				// Some must-gather images write a second gather inside the first.
				walk(path.Join(dir, name), inGather)
			case !inGather && isFileOrLink && isManifest(name):
				manifestFiles = append(manifestFiles, t.file(path.Join(dir, name)))
			}
		}
	}
	walk(".", false)
	return slices.Concat(insightsArchives, gathers, []fileSet{manifestFiles})
}

func isManifest(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
}

func hasEntry(entries []fs.DirEntry, name string) bool {
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
}

// isHidden matches .git, and the ._NAME.yaml files that macOS adds to archives.
func isHidden(name string) bool { return strings.HasPrefix(name, ".") }

// holdsSecrets matches the files in which a gather stores Secrets. They must be skipped by name when the user gives a
// subdirectory of a gather, because that is read as plain manifests.
func holdsSecrets(name string) bool { return name == "secrets" || name == "secrets.yaml" }

// exists returns false only if the file certainly does not exist. If Stat fails for another reason, the later attempt to
// read the file reports that error.
func (t tree) exists(name string) bool {
	_, err := fs.Stat(t.fsys, name)
	return !errors.Is(err, fs.ErrNotExist)
}

// subdirs returns the names of the subdirectories. It returns none if dir cannot be listed, so their content counts as not
// read.
func (t tree) subdirs(dir string) []string {
	entries, _ := fs.ReadDir(t.fsys, dir)
	return dirNames(entries)
}

func dirNames(entries []fs.DirEntry) []string {
	return lists.Map(lists.Filter(entries, fs.DirEntry.IsDir), fs.DirEntry.Name)
}

// readSmallFile returns at most maxDocumentSize bytes of a file's text, or nil if it cannot be read.
func (t tree) readSmallFile(name string) []byte {
	f, err := t.file(name).open()
	if err != nil {
		return nil
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(yamldoc.NewTextReader(f), maxDocumentSize))
	return data
}
