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
)

const maxFileSize = 64 << 20

// The directories of variables that lie beside an inventory.
const (
	groupVars = "group_vars"
	hostVars  = "host_vars"
)

var (
	// ignored are the endings of the files that Ansible skips in a directory.
	ignored = []string{".pyc", ".pyo", ".swp", ".bak", "~", ".rpm", ".md", ".txt", ".rst", ".orig", ".cfg", ".retry"}
	// varsExtensions are in the order in which Ansible tries them. It takes only the first that exists.
	varsExtensions = []string{"", ".yml", ".yaml", ".json"}
)

// Is reports whether a path is an inventory: a regular file that is one, or a directory that holds one and either
// group_vars, host_vars or nothing else. It does not touch a pipe.
func IsInventory(path string) bool {
	if !isDir(path) {
		return isInventoryFile(path)
	}
	files := candidates(path)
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

// candidates lists what Ansible would try to read in a directory.
func candidates(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // One that cannot be read holds no inventory.
	for _, entry := range entries {
		name := entry.Name()
		if name[0] != '.' && name != groupVars && name != hostVars && !slices.ContainsFunc(ignored, func(end string) bool { return strings.HasSuffix(name, end) }) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// readFile returns the start of a regular file. Opening a pipe would block.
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

// Read reads files and directories into one inventory, as repeating Ansible's -i does.
func Read(paths ...string) (*Inventory, error) {
	inv := newInventory()
	var bases []string
	for _, path := range paths {
		files, base := []string{path}, filepath.Dir(path)
		if isDir(path) {
			files, base = inv.filesIn(path), filepath.Clean(path)
		}
		if !slices.Contains(bases, base) {
			bases = append(bases, base)
		}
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
		dirs[i].hosts, hostErr = inv.readVars(filepath.Join(base, hostVars), inv.hostNames(), 1)
		if err := errors.Join(groupErr, hostErr); err != nil {
			return nil, err
		}
	}
	return inv, inv.resolve(dirs)
}

// Parse reads an inventory that has no directory, and so no group_vars or host_vars. The name is for messages.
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
	for _, path := range candidates(dir) {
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
		return fmt.Errorf("%s: larger than %d MiB", path, maxFileSize>>20)
	}
	inv.Paths = append(inv.Paths, path)
	switch text := decode(data); formatOf(text) {
	case vaultFormat:
		return fmt.Errorf("%s: encrypted with Ansible Vault; pipe in the output of `ansible-inventory --list --ask-vault-pass` instead", path)
	case listingFormat:
		return inv.parseListing(path, text)
	case yamlFormat:
		return inv.parseYAML(path, strings.Split(text, "\n"))
	default:
		return inv.parseINI(path, strings.Split(text, "\n"))
	}
}

func (inv *Inventory) hostNames() []string {
	names := make([]string, len(inv.order))
	for i, h := range inv.order {
		names[i] = h.name
	}
	return names
}

// varsDir is the group_vars and host_vars of one directory.
type varsDir struct {
	groups, hosts map[string][]*block
}

// readVars reads the files that a directory has for these groups or hosts. Going by its listing keeps a name such as
// ../x from leading out of it.
func (inv *Inventory) readVars(dir string, names []string, hosts int) (map[string][]*block, error) {
	if !isDir(dir) {
		return nil, nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	present := map[string]bool{}
	for _, entry := range entries {
		present[entry.Name()] = true
	}
	blocks := map[string][]*block{}
	for _, name := range names {
		i := slices.IndexFunc(varsExtensions, func(extension string) bool { return present[name+extension] })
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
				b.hosts, blocks[name] = hosts, append(blocks[name], b)
			}
		}
	}
	return blocks, nil
}

// varsFiles returns a file, or those below a directory in the order in which Ansible reads them.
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
func (inv *Inventory) readVarsFile(path string) (*block, error) {
	data, err := readFile(path, maxFileSize+1)
	if err != nil {
		return nil, err
	} else if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s: larger than %d MiB", path, maxFileSize>>20)
	}
	text := decode(data)
	if formatOf(text) == vaultFormat {
		inv.Encrypted = append(inv.Encrypted, path)
		return nil, nil
	}
	f := yamlFile{inv, path, strings.Split(text, "\n")}
	root, err := f.root()
	if root == nil {
		return nil, err
	}
	return f.block(nil, nil, root, false)
}
