package dump

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/source"
	"github.com/infranodes/oc-infra/internal/source/trim"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// content is the result of decoding one file.
type content struct {
	objects []cluster.Object
	// listedKinds are the kinds that the file has a typed list of, such as a NodeList. The list may be empty.
	listedKinds []schema.GroupKind
	headers     []header
	// typoWarnings are likely misspellings that do not make the file unusable.
	typoWarnings []error
	// hasKubernetesObjects is true if the file has any Kubernetes object or list, even of a kind that was not requested.
	hasKubernetesObjects bool
	// lacksFinalNewline is true for YAML whose last line has no newline.
	lacksFinalNewline bool
}

// decoder turns the syntax trees of one file into objects.
type decoder struct {
	*reader
	converter
	content
	// rewrite, if set, turns a document that is not a Kubernetes object into one.
	rewrite func(*yaml.Node) (*yaml.Node, error)
	// mayBeHandWritten is true for a file that a person may have written. Its field names and values are checked for spelling.
	mayBeHandWritten bool
	// parts are the earlier pieces of the file that other goroutines are decoding. To keep the order of the file, this
	// decoder must call joinAllParts before it adds an object itself.
	parts []*part
}

// jsonStart matches the start of a JSON file. It requires a quoted key, because YAML in flow style also starts with "{" but
// seldom quotes its keys.
var jsonStart = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"`)

// formatPeekSize is how many bytes are examined to tell JSON from YAML.
const formatPeekSize = 512

// decodeFile turns the bytes of one file into trimmed objects. Every dump is read through it, whatever its format. The
// JSON and YAML readers pass the syntax tree of one document or a few list items at a time to the decoder, so a large
// file is never in memory as a whole, and is decoded on every core.
func (r *reader) decodeFile(f *file, data io.Reader) (content, error) {
	d := &decoder{reader: r, rewrite: f.rewrite, mayBeHandWritten: f.origin != writtenByTool}
	text := bufio.NewReader(yamldoc.NewTextReader(data))
	start, err := text.Peek(formatPeekSize)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
	case jsonStart.Match(start):
		err = d.readJSON(text)
	default:
		err = d.readYAML(text, 0)
	}
	err = cmp.Or(d.joinAllParts(), err) // The parts come earlier in the file, so their error is reported first.
	switch {
	case err != nil:
		return content{}, withoutPath(err)
	case f.origin != foundInDirectory && !d.hasKubernetesObjects:
		return content{}, errNoObjects
	case f.origin == writtenByTool && slices.ContainsFunc(d.objects, d.isTruncated):
		return content{}, errTruncated
	}
	return d.content, nil
}

// document decodes one top-level value of the file.
func (d *decoder) document(n *yaml.Node) (err error) {
	if err := d.countDocument(); err != nil {
		return err
	}
	if d.rewrite != nil {
		if n, err = d.rewrite(n); err != nil {
			return err
		}
	}
	if n.Kind == yaml.SequenceNode { // `jq .items` prints an array of objects.
		for _, item := range n.Content {
			if err := d.document(item); err != nil {
				return err
			}
		}
		return nil
	}
	if yamldoc.Field(n, "apiVersion") == nil && yamldoc.Field(n, "metadata") == nil {
		return nil // The document is empty, or is not a Kubernetes manifest.
	}
	return d.object(n, metav1.TypeMeta{})
}

// object decodes an object or a list. The items of a typed list, such as a NodeList, may omit their apiVersion and kind,
// which are then taken from implied.
func (d *decoder) object(n *yaml.Node, implied metav1.TypeMeta) error {
	if n.Kind != yaml.MappingNode {
		return d.errorAt(n, "a list item is not an object")
	}
	if err := d.checkRepeatedKeys(n); err != nil {
		return err
	}
	typeMeta := typeOf(n)
	typeMeta.APIVersion = cmp.Or(typeMeta.APIVersion, implied.APIVersion)
	typeMeta.Kind = cmp.Or(typeMeta.Kind, implied.Kind)
	items := yamldoc.Field(n, "items")
	kindIndex := d.indexOfKind(typeMeta)
	if d.mayBeHandWritten {
		if err := d.checkSpelling(n, typeMeta, kindIndex); err != nil {
			return err
		}
	}
	switch {
	case typeMeta.Kind == "" && items != nil:
		// oc prints "kind" after "items", so a truncated list can be valid YAML that only lacks its kind.
		return d.errorAt(n, "the list has no kind; was the file cut short?")
	case typeMeta.Kind == "":
		return d.errorAt(n, "the object has no kind")
	case typeMeta.APIVersion == "":
		return d.errorAt(n, "the object has no apiVersion")
	}
	d.hasKubernetesObjects = true
	switch {
	case typeMeta.GroupVersionKind().GroupKind() == headerKind:
		return d.header(n)
	case kindIndex >= 0:
		return d.addObject(n, d.kinds[kindIndex], typeMeta)
	case items != nil && strings.HasSuffix(typeMeta.Kind, "List"):
		return d.list(items, itemType(typeMeta))
	case items != nil && yamldoc.Field(n, "metadata") == nil:
		return d.errorAt(n, "%q is not a kind of list; was the file cut short?", typeMeta.Kind)
	}
	return nil
}

func (d *decoder) list(items *yaml.Node, implied metav1.TypeMeta) error {
	if items.Kind != yaml.SequenceNode && items.Tag != "!!null" {
		return d.errorAt(items, "items is not a list")
	}
	if implied.Kind != "" {
		d.listedKinds = append(d.listedKinds, implied.GroupVersionKind().GroupKind())
	}
	// Removing the items from the tree prevents endless recursion when an alias in an item refers to the list.
	nodes := items.Content
	items.Content = nil
	return d.items(nodes, implied)
}

func (d *decoder) items(nodes []*yaml.Node, implied metav1.TypeMeta) error {
	for _, item := range nodes {
		if item.Kind == yaml.AliasNode {
			return d.errorAt(item, "a list item is an alias of another object")
		}
		if err := d.countDocument(); err != nil {
			return err
		}
		if err := d.object(item, implied); err != nil {
			return err
		}
	}
	return nil
}

// addObject trims an object and adds it to the result, unless the kind is limited to other names or namespaces.
func (d *decoder) addObject(n *yaml.Node, kind cluster.Kind, typeMeta metav1.TypeMeta) error {
	metadata := yamldoc.Field(n, "metadata")
	name := yamldoc.FieldText(metadata, "name")
	var namespace string
	if kind.Namespaced {
		namespace = cmp.Or(yamldoc.FieldText(metadata, "namespace"), kind.Namespace, metav1.NamespaceDefault)
	}
	if name != "" && !source.Wants(kind, namespace, name) {
		return nil
	}
	o, err := d.convert(n, kind, typeMeta, namespace)
	if err != nil {
		return err
	}
	if d.isPart {
		d.objects = append(d.objects, o) // joinParts calls trim.Append, once the previous object is known.
	} else {
		d.objects = trim.Append(d.objects, o)
	}
	d.meter.Objects(1)
	return nil
}

// convert returns a trimmed object as the Go type of its kind.
func (d *decoder) convert(n *yaml.Node, kind cluster.Kind, typeMeta metav1.TypeMeta, namespace string) (cluster.Object, error) {
	if !d.noFastPaths && typeMeta.GroupVersionKind() == kind.GroupVersionKind {
		if o := d.typedObject(n, kind); o != nil {
			o.SetNamespace(namespace)
			return trim.Normalize(kind, o), nil
		}
	}
	fields, err := d.mapping(n, trim.For(kind))
	if err != nil {
		return nil, err
	}
	u := &unstructured.Unstructured{Object: fields}
	if u.GetName() == "" {
		return nil, d.errorAt(n, "the %s has no name", kind.Kind)
	}
	u.SetGroupVersionKind(typeMeta.GroupVersionKind())
	u.SetNamespace(namespace)
	o, err := trim.Convert(kind, u)
	if err != nil {
		return nil, d.errorAt(n, "%w", err)
	}
	return o, nil
}

// checkRepeatedKeys detects documents that were concatenated without "---". Without this check, only one of the documents
// would be read.
func (d *decoder) checkRepeatedKeys(n *yaml.Node) error {
	seen := map[string]bool{}
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		if seen[key.Value] {
			return fmt.Errorf("%w; is a --- missing between two documents?", d.repeatedKey(key))
		}
		seen[key.Value] = true
	}
	return nil
}

func typeOf(n *yaml.Node) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: yamldoc.FieldText(n, "apiVersion"), Kind: yamldoc.FieldText(n, "kind")}
}

// itemType returns the type of a typed list's items, such as Node for NodeList. It is empty for a plain List.
func itemType(list metav1.TypeMeta) metav1.TypeMeta {
	if kind, ok := strings.CutSuffix(list.Kind, "List"); ok && kind != "" && list.APIVersion != "" {
		return metav1.TypeMeta{APIVersion: list.APIVersion, Kind: kind}
	}
	return metav1.TypeMeta{}
}

// haveKnownTypes reports whether the type of each item is known, so that the items can be decoded before the rest of their
// list.
func haveKnownTypes(items []*yaml.Node, implied metav1.TypeMeta) bool {
	return implied.Kind != "" || !slices.ContainsFunc(items, func(n *yaml.Node) bool {
		t := typeOf(n)
		return t.Kind == "" || t.APIVersion == ""
	})
}
