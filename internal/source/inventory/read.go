package inventory

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/lists"
)

const maxFileSize = 64 << 20

func tooLarge(path string) error { return fmt.Errorf("%s: larger than %d MiB", path, maxFileSize>>20) }

// These directories of variable files are next to the inventory files.
const (
	groupVars = "group_vars"
	hostVars  = "host_vars"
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
	if isDir(filepath.Join(path, groupVars)) || isDir(filepath.Join(path, hostVars)) {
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
	return err == nil && Recognize(head)
}

// candidateFiles lists the files that Ansible would try to read in a directory.
func candidateFiles(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // An unreadable directory counts as empty.
	for _, entry := range entries {
		name := entry.Name()
		skipped := slices.ContainsFunc(ignoredSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
		if !skipped && name[0] != '.' && name != groupVars && name != hostVars {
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
	var bases []string
	for _, path := range paths {
		files, base := []string{path}, filepath.Dir(path)
		if isDir(path) {
			files, base = inv.filesIn(path), filepath.Clean(path)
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
		var groupErr, hostErr error
		dirs[i].groups, groupErr = inv.readVars(filepath.Join(base, groupVars), inv.Groups(), 0)
		dirs[i].hosts, hostErr = inv.readVars(filepath.Join(base, hostVars), inv.hostNames, 1)
		if err := errors.Join(groupErr, hostErr); err != nil {
			return nil, err
		}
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
		return tooLarge(path)
	}
	inv.Paths = append(inv.Paths, path)
	switch text := decode(data); formatOf(text) {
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

// varsDir has the blocks from the group_vars and host_vars of one directory, by group and host name.
type varsDir struct{ groups, hosts map[string][]*varBlock }

// readVars reads the variable files for these groups or hosts. It opens only names from the directory listing, so that
// a name such as ../x cannot lead out of the directory.
func (inv *Inventory) readVars(dir string, names []string, hostCount int) (map[string][]*varBlock, error) {
	if !isDir(dir) {
		return nil, nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	present := sets.New(lists.Map(entries, fs.DirEntry.Name)...)
	blocks := map[string][]*varBlock{}
	for _, name := range names {
		i := slices.IndexFunc(varsExtensions, func(extension string) bool { return present.Has(name + extension) })
		if i < 0 {
			continue
		}
		files, err := varsFiles(filepath.Join(dir, name+varsExtensions[i]))
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if b, err := inv.readVarsFile(file); err != nil {
				return nil, err
			} else if b != nil {
				b.hostCount, blocks[name] = hostCount, append(blocks[name], b)
			}
		}
	}
	return blocks, nil
}

// varsFiles returns the path itself for a file. For a directory, it returns the files below it in Ansible's order.
func varsFiles(path string) (files []string, err error) {
	if !isDir(path) {
		return []string{path}, nil
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		extension := filepath.Ext(name)
		hidden := entry.Name()[0] == '.' || strings.HasSuffix(name, "~")
		if entry.IsDir() && (hidden || extension != "") {
			return fs.SkipDir
		} else if !entry.IsDir() && !hidden && slices.Contains(varsExtensions, extension) {
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	return files, err
}

// readVarsFile returns nil for a file that is empty or encrypted.
func (inv *Inventory) readVarsFile(path string) (*varBlock, error) {
	data, err := readFile(path, maxFileSize+1)
	if err != nil {
		return nil, err
	} else if len(data) > maxFileSize {
		return nil, tooLarge(path)
	}
	text := decode(data)
	if formatOf(text) == vaultFormat {
		inv.Encrypted = append(inv.Encrypted, path)
		return nil, nil
	}
	f := yamlParser{inv, path, strings.Split(text, "\n")}
	root, err := f.root()
	if root == nil {
		return nil, err
	}
	return f.parseVars(nil, nil, root, false)
}
