package gitops

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/internal/phrase"
)

// stampPrefix starts the stamp: the first line of each rendered file, which has a hash of the file's name and content.
// Users keep stamped files in their repositories, so every later release must recognise this format.
const stampPrefix = "# Written by oc infra render; do not edit. v1:"

func stamp(name, text string) string {
	sum := sha256.Sum256([]byte(name + "\n" + text))
	return fmt.Sprintf("%s%x", stampPrefix, sum[:8])
}

// unstamp returns the text after the stamp, and whether the stamp matches. It ignores a byte order mark and Windows line endings.
func unstamp(name string, content []byte) (text string, unedited bool) {
	normalized := strings.ReplaceAll(strings.TrimPrefix(string(content), "\ufeff"), "\r\n", "\n")
	firstLine, text, _ := strings.Cut(normalized, "\n")
	return text, firstLine == stamp(name, text)
}

// Changes names the files that Write changed.
type Changes struct{ Written, Removed []string }

// Write writes the files to a directory, and removes the files of an earlier render that are no longer needed. It never
// replaces or removes a file that the user has written or edited. If it would have to replace one, it writes nothing.
func Write(dir string, files []File) (changes Changes, err error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return changes, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return changes, err
	}
	defer root.Close()
	rendered, err := readRendered(root)
	if err != nil {
		return changes, fmt.Errorf("in %s: %w", dir, err)
	}
	conflicts, err := conflictingFiles(root, files, rendered)
	if err != nil {
		return changes, fmt.Errorf("in %s: %w", dir, err)
	}
	if len(conflicts) > 0 {
		return changes, fmt.Errorf("nothing was written, because these files in %s were written or edited by hand: %s\n"+
			"Move them, or choose another directory. Keep your own changes in a kustomize overlay", dir, phrase.List(conflicts))
	}

	for _, f := range files {
		text, exists := rendered[f.Path]
		delete(rendered, f.Path) // The files that remain in rendered are no longer needed.
		if exists && text == f.Text {
			continue
		}
		// Only the file's owner may read it, because the monitoring configuration may hold credentials.
		content := []byte(stamp(f.Path, f.Text) + "\n" + f.Text)
		if err := errors.Join(root.MkdirAll(path.Dir(f.Path), 0o750), root.WriteFile(f.Path, content, 0o600)); err != nil {
			return changes, fmt.Errorf("in %s: %w", dir, err)
		}
		changes.Written = append(changes.Written, f.Path)
	}
	for _, name := range slices.Sorted(maps.Keys(rendered)) {
		if err := root.Remove(name); err != nil {
			return changes, fmt.Errorf("in %s: %w", dir, err)
		}
		changes.Removed = append(changes.Removed, name)
	}
	return changes, nil
}

// conflictingFiles returns the paths of the files that already exist, but are not unedited files of an earlier render.
func conflictingFiles(root *os.Root, files []File, rendered map[string]string) ([]string, error) {
	var conflicts []string
	for _, f := range files {
		if _, ok := rendered[f.Path]; ok {
			continue
		}
		if _, err := root.Lstat(f.Path); err == nil {
			conflicts = append(conflicts, f.Path)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return conflicts, nil
}

// renderedDirs has every directory to which a render writes. Any other subdirectory may hold a separate render.
var renderedDirs = []string{".", settingsDir, path.Dir(allowlistFile), path.Dir(NodePoolsFile)}

// readRendered returns the text of each file that has a matching stamp, by file name.
func readRendered(root *os.Root) (map[string]string, error) {
	rendered := map[string]string{}
	err := fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && !slices.Contains(renderedDirs, name):
			return fs.SkipDir
		case !entry.Type().IsRegular() || path.Ext(name) != ".yaml":
			return nil
		}
		content, err := root.ReadFile(name)
		if text, ok := unstamp(name, content); ok {
			rendered[name] = text
		}
		return err
	})
	return rendered, err
}
