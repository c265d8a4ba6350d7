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
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// origin is how a file came to be read, which decides what is expected of it.
type origin int

const (
	// found is a file that lay in a directory. It may be some other tool's.
	found origin = iota
	// named is a file that the user asked for.
	named
	// gathered is a file that a program wrote from an API server's answer.
	gathered
)

type file struct {
	fsys    fs.FS
	name    string
	label   string
	origin  origin
	rewrite func(*yaml.Node) (*yaml.Node, error)

	content
	// err is why the file is unusable. It then has no content, but may have mentioned some kinds.
	err       error
	mentioned sets.Set[string]
}

var (
	errNoObjects  = errors.New("holds no Kubernetes objects")
	errNotRegular = errors.New("not a regular file")
	errCutShort   = errors.New("the file was cut short")
)

func (f *file) load(r *reader) {
	if f.err != nil {
		return
	}
	in, err := f.open()
	if err != nil {
		f.err = withoutPath(err)
		return
	}
	defer in.Close()
	if f.content, f.err = r.decodeFile(f, in); f.err != nil && f.origin == found {
		f.findMentions()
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

// cutShort catches what still parses after truncation. A server's objects have a creation time, its Nodes have
// a status, and oc ends every line.
func (c content) cutShort(o cluster.Object) bool {
	node, isNode := o.(*corev1.Node)
	created := o.GetCreationTimestamp()
	return !created.IsZero() && (c.unterminated || isNode && len(node.Status.Conditions) == 0 && len(node.Status.Capacity) == 0)
}

// kindLine finds the kind of a document or a list item in text that does not parse.
var kindLine = regexp.MustCompile(`(?:^(?:- |  |  - )?[Kk]ind|"kind"): *["']?(\w{1,64}?)(?:List)?\b`)

func (f *file) findMentions() {
	f.mentioned = sets.New[string]()
	in, err := f.open()
	if err != nil {
		return
	}
	defer in.Close()
	lines := bufio.NewScanner(yamldoc.NewTextReader(in))
	lines.Buffer(nil, maxHeld)
	for lines.Scan() && len(f.mentioned) < maxDocuments {
		for _, match := range kindLine.FindAllSubmatch(lines.Bytes(), -1) {
			f.mentioned.Insert(string(match[1]))
		}
	}
}

func (f *file) failure() error { return fmt.Errorf("%s: %w", f.label, f.err) }

func (f *file) unreadable() string { return f.label + " could not be read" }

// withoutPath unwraps an error that repeats a file's name, in the form that only its fs.FS knows.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
