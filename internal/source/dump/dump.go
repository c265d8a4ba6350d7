// Package dump reads a cluster from files: the output of `oc adm must-gather` and `oc adm inspect`, Insights archives,
// snapshot files and plain manifests, in directories or in archives. It also writes snapshot files.
package dump

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/source"
)

// An Option adjusts Read.
type Option func(*reader)

// WithStdin makes the path "-" read from in.
func WithStdin(in io.Reader) Option { return func(r *reader) { r.stdin = in } }

// WithProgress makes Read call report with a status such as "3000 objects". The calls are frequent but never concurrent.
func WithProgress(report func(status string)) Option {
	return func(r *reader) { r.meter = source.NewMeter(report) }
}

// Read builds a Snapshot of the given kinds from files, archives and directories. Objects from later paths replace those
// from earlier paths. An invalid file is an error if it is one of the paths. Inside a directory or an archive it is only a
// warning, and Snapshot.WhyIncomplete reports the kinds that the file may have held.
func Read(ctx context.Context, paths []string, kinds []cluster.Kind, options ...Option) (*cluster.Snapshot, error) {
	if len(paths) == 0 {
		return nil, errors.New("no file or directory to read")
	}
	r := &reader{kinds: source.MergeKinds(kinds), canceled: ctx.Err}
	for _, option := range options {
		option(r)
	}
	var inputs []input
	for _, path := range paths {
		in, err := r.readPath(path)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			return nil, err
		}
		inputs = append(inputs, in)
	}
	if err := checkSameCluster(inputs); err != nil {
		return nil, err
	}
	origin, objects := combine(inputs, r.kinds)
	if len(objects) == 0 && !coversAnyKind(origin.Coverage) {
		return nil, fmt.Errorf("%s: holds none of the Kubernetes objects that describe a cluster, such as Nodes",
			strings.Join(paths, ", "))
	}
	return cluster.New(origin, objects...), nil
}

// reader is the state that all files of one Read share.
type reader struct {
	kinds     []cluster.Kind
	stdin     io.Reader
	stdinUsed bool
	meter     *source.Meter
	canceled  func() error
	// documents counts the documents and list items of all files.
	documents atomic.Int64
	// noFastPaths turns off yamlfilter, parallel decoding in parts and typedObject. Tests set it to check that these
	// optimizations do not change the result.
	noFastPaths bool
	// chunkSize, if set, replaces defaultChunkSize, so that a test can split a short list.
	chunkSize int
}

// input is the files under one of the paths given to Read.
type input []fileSet

func (in input) files() []*file { return lists.FlatMap(in, fileSet.files) }

func (r *reader) readPath(path string) (input, error) {
	if path == "-" && r.stdin != nil {
		if r.stdinUsed {
			return nil, errors.New("standard input can be read only once")
		}
		r.stdinUsed = true
		return r.readStream(r.stdin, "standard input")
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, withoutPath(err))
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.IsDir() {
		return r.readTree(tree{fsys: os.DirFS(path), label: path})
	}
	return r.readStream(f, path)
}

func (r *reader) readStream(in io.Reader, label string) (input, error) {
	archive, plain, err := r.unpack(in)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", label, withoutPath(err))
	case archive != nil:
		return r.readTree(tree{fsys: archive, label: label})
	}
	f := &file{label: label, origin: namedByUser}
	f.content, f.err = r.decodeFile(f, plain)
	if f.err != nil {
		return nil, f.failure()
	}
	return input{manifests{f}}, nil
}

// readTree decodes a directory's files in parallel. Each file holds its own result, so the output is deterministic.
func (r *reader) readTree(t tree) (input, error) {
	in := input(t.findFileSets(r.kinds))
	files := in.files()
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, f := range files {
		group.Go(func() error {
			f.load(r)
			// Any other error affects only this file, and becomes a warning.
			if errors.Is(f.err, errHeader) || errors.Is(f.err, errTooManyObjects) {
				return f.failure()
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return in, checkHasObjects(t, files)
}

// countDocument enforces maxDocuments. It is called for each document and list item, so it also checks for cancellation.
func (r *reader) countDocument() error {
	if r.documents.Add(1) > maxDocuments {
		return errTooManyObjects
	}
	return r.canceled()
}

// checkHasObjects returns an error if no file in a directory holds a Kubernetes object.
func checkHasObjects(t tree, files []*file) error {
	if slices.ContainsFunc(files, func(f *file) bool { return f.hasKubernetesObjects }) {
		return nil
	}
	if unreadable, ok := firstUnreadable(files); ok {
		return unreadable.failure()
	}
	return fmt.Errorf("%s: %w; expected a must-gather, an inspect tree, an Insights archive, or YAML or JSON manifests "+
		"(to read an archive that is inside it, pass the path of that archive)", t.label, errNoObjects)
}
