package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/internal/phrase"
)

// generated matches KIND/NAME of the objects that are created automatically but have no owner reference. OpenShift puts some of
// them in every namespace. The rest are created for the operator's ServiceAccount, Service and leader election.
var generated = regexp.MustCompile(`^(` + strings.Join([]string{
	`Event/.*`,
	`ServiceAccount/(default|builder|deployer)`,
	`RoleBinding/system:(image-pullers|image-builders|deployers)`,
	`ConfigMap/(kube-root-ca|openshift-service-ca)\.crt`,
	`Secret/(default|builder|deployer|oc-infra)-(dockercfg|token)-\w{5}`,
	`Secret/oc-infra-metrics-tls`,
	`Endpoints/oc-infra-metrics`,
	`Lease/oc-infra-operator`,
}, "|") + `)$`)

// copiedCSVLabel is on the copies of a ClusterServiceVersion that OLM puts in every namespace.
const copiedCSVLabel = "olm.copiedFrom"

// whyKeepNamespace returns why the operator's namespace must not be deleted, or "" if it holds only generated objects and the
// objects in deleted. An administrator may have put a pull secret or the image stream of the operator's image there.
func (c *Cluster) whyKeepNamespace(ctx context.Context, deleted []*Object) string {
	others, err := c.namespaceContents(ctx)
	if err != nil {
		return fmt.Sprintf("not all of its contents could be listed (%v)", err)
	}
	for _, o := range deleted {
		if o.GetNamespace() == Namespace {
			others.Delete(o.GetKind() + "/" + o.GetName())
		}
	}
	if others.Len() == 0 {
		return ""
	}
	return "it also holds " + phrase.List(sets.List(others))
}

// namespaceContents returns KIND/NAME of each object in the namespace that is not generated.
func (c *Cluster) namespaceContents(ctx context.Context) (sets.Set[string], error) {
	api, err := discovery.NewDiscoveryClientForConfig(c.config)
	if err != nil {
		return nil, err
	}
	groups, err := api.ServerPreferredNamespacedResources()
	if err != nil {
		return nil, err
	}
	contents := sets.New[string]()
	// A resource that cannot be deleted, such as a pod's metrics, is a view and stores nothing.
	for _, group := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, groups) {
		for _, resource := range group.APIResources {
			var names []string
			kind := schema.FromAPIVersionAndKind(group.GroupVersion, resource.Kind)
			if kind.GroupKind() == (schema.GroupKind{Kind: "Secret"}) {
				names, err = secretNames(ctx, api.RESTClient())
			} else {
				names, err = c.namesWithoutOwner(ctx, kind)
			}
			if err != nil {
				return nil, err
			}
			for _, name := range names {
				if id := resource.Kind + "/" + name; !generated.MatchString(id) {
					contents.Insert(id)
				}
			}
		}
	}
	return contents, nil
}

// namesWithoutOwner lists the objects of a kind in the operator's namespace. It leaves out the objects with an owner reference
// and OLM's copies, because a controller created those and can create them again.
func (c *Cluster) namesWithoutOwner(ctx context.Context, kind schema.GroupVersionKind) (names []string, err error) {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err := c.client.List(ctx, &list, client.InNamespace(Namespace)); err != nil && !isAbsent(err) {
		return nil, err
	}
	for _, o := range list.Items {
		if len(o.OwnerReferences) == 0 && o.Labels[copiedCSVLabel] == "" {
			names = append(names, o.Name)
		}
	}
	return names, nil
}

// secretNames lists the Secrets in the operator's namespace. It asks for a Table without the objects, because even a Secret's
// metadata can hold its data, in the last-applied annotation.
func secretNames(ctx context.Context, api rest.Interface) (names []string, err error) {
	body, err := api.Get().AbsPath("/api/v1/namespaces", Namespace, "secrets").Param("includeObject", string(metav1.IncludeNone)).
		SetHeader("Accept", "application/json;as=Table;v=v1;g="+metav1.GroupName).Do(ctx).Raw()
	if err != nil {
		return nil, fmt.Errorf("listing the names of its Secrets: %w", err)
	}
	var table metav1.Table
	if err := json.Unmarshal(body, &table); err != nil {
		return nil, err
	}
	column := slices.IndexFunc(table.ColumnDefinitions, func(c metav1.TableColumnDefinition) bool { return c.Format == "name" })
	for _, row := range table.Rows {
		if column < 0 || column >= len(row.Cells) {
			return nil, errors.New("the table of its Secrets has no column of names")
		}
		names = append(names, fmt.Sprint(row.Cells[column]))
	}
	return names, nil
}
