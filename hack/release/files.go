package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"testing/fstest"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

// files is a directory tree in memory.
type files fstest.MapFS

func (f files) add(path string, mode fs.FileMode, data []byte) {
	f[path] = &fstest.MapFile{Data: data, Mode: mode}
}

// addObject adds a Kubernetes object as YAML, without the empty status that a Go type has.
func (f files) addObject(path string, object runtime.Object) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return err
	}
	delete(fields, "status")
	data, err := yaml.Marshal(fields)
	f.add(path, 0o644, data)
	return err
}

// replace deletes dir and writes the files there, so that no file of an earlier build remains.
func (f files) replace(dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.CopyFS(dir, fstest.MapFS(f))
}

// layer returns the files as a layer, under dir. dir must be empty or end with a slash.
func (f files) layer(dir string, mediaType types.MediaType) (v1.Layer, error) {
	moved := fstest.MapFS{}
	for path, file := range f {
		moved[dir+path] = file
	}
	var archive bytes.Buffer
	if err := writeTar(&archive, moved); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(mediaType), tarball.WithCompressedCaching)
}

// writeTar leaves out times, owners and the umask, so that the same files give the same bytes.
func writeTar(out io.Writer, tree fs.FS) error {
	w := tar.NewWriter(out)
	err := fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		const ownerExecute = 0o100
		header := &tar.Header{Name: path, Mode: 0o755, ModTime: time.Unix(0, 0)}
		if entry.IsDir() {
			header.Name = path + "/"
			header.Typeflag = tar.TypeDir
			return w.WriteHeader(header)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if info.Mode()&ownerExecute == 0 {
			header.Mode = 0o644
		}
		data, err := fs.ReadFile(tree, path)
		if err != nil {
			return err
		}
		header.Size = int64(len(data))
		if err := w.WriteHeader(header); err != nil {
			return err
		}
		_, err = w.Write(data)
		return err
	})
	return errors.Join(err, w.Close())
}
