package inventory

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/lists"
)

// varsDir has the blocks from the group_vars and host_vars of one directory, by group and host name.
type varsDir struct{ groups, hosts map[string][]*varBlock }

// readVarsDir reads the group_vars and host_vars in a directory, for the groups and hosts that the inventory has.
func (inv *Inventory) readVarsDir(base string) (varsDir, error) {
	groups, groupErr := inv.readVars(filepath.Join(base, groupVarsDir), inv.Groups())
	hosts, hostErr := inv.readVars(filepath.Join(base, hostVarsDir), inv.hostNames)
	for _, blocks := range hosts {
		for _, b := range blocks {
			b.hostCount = 1
		}
	}
	return varsDir{groups: groups, hosts: hosts}, errors.Join(groupErr, hostErr)
}

// readVars reads the variable files for these groups or hosts. It opens only names from the directory listing, so that
// a name such as ../x cannot lead out of the directory.
func (inv *Inventory) readVars(dir string, names []string) (map[string][]*varBlock, error) {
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
				blocks[name] = append(blocks[name], b)
			}
		}
	}
	return blocks, nil
}

// varsFiles returns the variable files at a path: the path itself if it is a file, or the files below it in Ansible's order
// if it is a directory.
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
		return nil, fileTooLargeError(path)
	}
	text := decodeText(data)
	if formatOf(text) == vaultFormat {
		inv.Encrypted = append(inv.Encrypted, path)
		return nil, nil
	}
	p := yamlParser{inv: inv, path: path, lines: strings.Split(text, "\n")}
	root, err := p.root()
	if root == nil {
		return nil, err
	}
	return p.parseVars(nil, entry{value: root})
}
