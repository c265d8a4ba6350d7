package dump

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"regexp"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// origin says how a file was selected, which determines how it is validated.
type origin int

const (
	// foundInDirectory is a file in a directory of manifests. It need not hold Kubernetes objects.
	foundInDirectory origin = iota
	// namedByUser is a file that was given as a path.
	namedByUser
	// writtenByTool is a file that must-gather, inspect or Insights wrote from an API server's response.
	writtenByTool
)

// file is one input file and, after load, its content.
type file struct {
	fsys fs.FS
	name string
	// label is the path by which messages refer to the file.
	label  string
	origin origin
	// rewrite, if set, turns a document that is not a Kubernetes object into one.
	rewrite func(*yaml.Node) (*yaml.Node, error)

	content
	// err says why the file is unusable. The file then has no content.
	err error
	// kindsInText has the kinds that the text of an unusable file mentions.
	kindsInText sets.Set[string]
	// contentUnknown is true for a file that exists but could not be opened, and so may hold objects of any kind.
	contentUnknown bool
}

var (
	errNoObjects  = errors.New("holds no Kubernetes objects")
	errNotRegular = errors.New("not a regular file")
	errTruncated  = errors.New("the file was cut short")
)

// load decodes the file, and sets either its content or its err.
func (f *file) load(r *reader) {
	if f.err != nil {
		return
	}
	in, err := f.open()
	if err != nil {
		f.err = withoutPath(err)
		f.contentUnknown = !errors.Is(err, errNotRegular) && !errors.Is(err, fs.ErrNotExist)
		return
	}
	defer in.Close()
	f.content, f.err = r.decodeFile(f, in)
	if f.err != nil && f.origin == foundInDirectory {
		f.scanForKinds()
	}
}

func (f *file) open() (fs.File, error) {
	// Stat comes first, because opening a pipe would block.
	switch info, err := fs.Stat(f.fsys, f.name); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errNotRegular
	case info.Size() > maxFileSize:
		return nil, errFileSize
	}
	return f.fsys.Open(f.name)
}

// isTruncated reports whether an object shows that its file was truncated, although the file is still valid YAML. There are
// two signs: oc always ends the last line with a newline, and a Node always has a status. Both hold only for an object that
// came from an API server, which is recognized by its creation time.
func (c content) isTruncated(o cluster.Object) bool {
	if created := o.GetCreationTimestamp(); created.IsZero() {
		return false
	}
	node, isNode := o.(*corev1.Node)
	lacksNodeStatus := isNode && len(node.Status.Conditions) == 0 && len(node.Status.Capacity) == 0
	return c.lacksFinalNewline || lacksNodeStatus
}

// kindLine finds the kind of a document or a list item in text that does not parse.
var kindLine = regexp.MustCompile(`(?:^(?:- |  |  - )?[Kk]ind|"kind"): *["']?(\w{1,64}?)(?:List)?\b`)

// scanForKinds collects the kinds that the text of an invalid file mentions, so that those kinds are reported as not fully
// read.
func (f *file) scanForKinds() {
	f.kindsInText = sets.New[string]()
	in, err := f.open()
	if err != nil {
		return
	}
	defer in.Close()
	lines := bufio.NewScanner(yamldoc.NewTextReader(in))
	lines.Buffer(nil, maxDocumentSize)
	for lines.Scan() && len(f.kindsInText) < maxDocuments {
		for _, match := range kindLine.FindAllSubmatch(lines.Bytes(), -1) {
			f.kindsInText.Insert(string(match[1]))
		}
	}
}

func firstUnreadable(files []*file) (*file, bool) {
	return lists.Find(files, func(f *file) bool { return f.err != nil })
}

func (f *file) failure() error { return fmt.Errorf("%s: %w", f.label, f.err) }

func (f *file) unreadableReason() string { return f.label + " could not be read" }

// withoutPath removes the path from a file system error. That path is relative to an fs.FS, and callers add the full one.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
