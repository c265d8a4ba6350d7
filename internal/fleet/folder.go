package fleet

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/openshift3"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/source/dump"
	"github.com/infranodes/oc-infra/internal/source/inventory"
)

// documents are what people keep beside snapshots, our own reports among them. Any other entry is taken for a cluster,
// so that one in a form we cannot read is reported and not left out of the totals in silence.
var documents = []string{".md", ".txt", ".log", ".html", ".csv", ".xml", ".pdf", ".sha256"}

// Folder returns a Source for each file and subdirectory of a directory, by name.
func Folder(dir string, kinds []cluster.Kind) ([]Source, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var sources []Source
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, ".") || !entry.IsDir() && slices.Contains(documents, strings.ToLower(filepath.Ext(name))) {
			continue
		}
		sources = append(sources, Source{Name: name, Load: func(ctx context.Context) (*cluster.Snapshot, error) {
			return read(ctx, filepath.Join(dir, name), kinds)
		}})
	}
	if len(sources) == 0 {
		return nil, fmt.Errorf("%s: holds no snapshots; save one for each cluster with `oc infra snapshot`", dir)
	}
	return sources, nil
}

// read goes through the files again if they record a layout that names kinds of its own.
func read(ctx context.Context, path string, kinds []cluster.Kind) (*cluster.Snapshot, error) {
	if inventory.IsInventory(path) {
		inv, err := inventory.Read(path)
		if err != nil {
			return nil, err
		}
		return openshift3.Snapshot(inv)
	}
	s, err := dump.Read(ctx, []string{path}, kinds)
	if err != nil {
		return nil, err
	}
	// AuditOf reports a damaged record.
	if record, _ := pool.Recorded(s); record != nil {
		if more := audit.Kinds(record.Layout); len(more) > len(kinds) {
			return dump.Read(ctx, []string{path}, slices.Concat(kinds, more))
		}
	}
	return s, nil
}
