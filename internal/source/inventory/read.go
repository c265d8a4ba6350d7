package inventory

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/internal/lists"
)

const maxFileSize = 64 << 20

func fileTooLargeError(path string) error {
	return fmt.Errorf("%s: larger than %d MiB", path, maxFileSize>>20)
}

// These directories of variable files are next to the inventory files.
const (
	groupVarsDir = "group_vars"
	hostVarsDir  = "host_vars"
)

var (
	// ignoredSuffixes identify the files that Ansible skips in an inventory directory.
	ignoredSuffixes = []string{".pyc", ".pyo", ".swp", ".bak", "~", ".rpm", ".md", ".txt", ".rst", ".orig", ".cfg", ".retry"}
	// varsExtensions are in the order in which Ansible tries them. Ansible reads only the first file that exists.
	varsExtensions = []string{"", ".yml", ".yaml", ".json"}
)

// IsInventory reports whether a path is an inventory file or directory. A directory must have an inventory file, and
// either group_vars, host_vars or no other files. IsInventory never opens a pipe.
func IsInventory(path string) bool {
	if !isDir(path) {
		return isInventoryFile(path)
	}
	files := candidateFiles(path)
	if isDir(filepath.Join(path, groupVarsDir)) || isDir(filepath.Join(path, hostVarsDir)) {
		return slices.ContainsFunc(files, isInventoryFile)
	}
	return len(files) > 0 && !slices.ContainsFunc(files, func(file string) bool { return !isInventoryFile(file) })
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isInventoryFile(path string) bool {
	head, err := readFile(path, HeadSize)
	return err == nil && LooksLikeInventory(head)
}

// candidateFiles lists the files that Ansible would try to read in a directory.
func candidateFiles(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // An unreadable directory counts as empty.
	for _, entry := range entries {
		name := entry.Name()
		skipped := slices.ContainsFunc(ignoredSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
		if !skipped && name[0] != '.' && name != groupVarsDir && name != hostVarsDir {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// readFile returns up to limit bytes of a regular file. It refuses other files, because opening a pipe would block.
func readFile(path string, limit int64) ([]byte, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: not a regular file", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit))
}

// Read reads files and directories into one inventory, like Ansible with several -i options.
func Read(paths ...string) (*Inventory, error) {
	inv := newInventory()
	var bases []string // These are the directories that may have group_vars and host_vars.
	for _, path := range paths {
		files := []string{path}
		base := filepath.Dir(path)
		if isDir(path) {
			files = inv.filesIn(path)
			base = filepath.Clean(path)
		}
		bases = lists.AppendUnique(bases, base)
		for _, file := range files {
			data, err := readFile(file, maxFileSize+1)
			if err == nil {
				err = inv.parse(file, data)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	dirs := make([]varsDir, len(bases))
	for i, base := range bases {
		dir, err := inv.readVarsDir(base)
		if err != nil {
			return nil, err
		}
		dirs[i] = dir
	}
	return inv, inv.resolve(dirs)
}

// Parse reads a single inventory file, without group_vars or host_vars. The name is used in messages.
func Parse(r io.Reader, name string) (*Inventory, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFileSize+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	inv := newInventory()
	if err := inv.parse(name, data); err != nil {
		return nil, err
	}
	return inv, inv.resolve(nil)
}

func (inv *Inventory) filesIn(dir string) (files []string) {
	for _, path := range candidateFiles(dir) {
		if isInventoryFile(path) {
			files = append(files, path)
		} else {
			inv.Warnings = append(inv.Warnings, path+": skipped, because it does not look like an inventory file")
		}
	}
	return files
}

func (inv *Inventory) parse(path string, data []byte) error {
	if len(data) > maxFileSize {
		return fileTooLargeError(path)
	}
	inv.Paths = append(inv.Paths, path)
	switch text := decodeText(data); formatOf(text) {
	case vaultFormat:
		return fmt.Errorf("%s: encrypted with Ansible Vault; pipe in the output of `ansible-inventory --list --ask-vault-pass`", path)
	case listingFormat:
		return inv.parseListing(path, text)
	case yamlFormat:
		return inv.parseYAML(path, strings.Split(text, "\n"))
	default:
		return inv.parseINI(path, strings.Split(text, "\n"))
	}
}
