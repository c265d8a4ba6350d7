package dump

import (
	"fmt"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// identity is a cluster's ID or infrastructure name, and the label of the file in which it was found.
type identity struct{ value, fileLabel string }

// identities has the first identity that was found of each type, such as "cluster ID".
type identities map[string]identity

// checkSameCluster returns an error if the inputs are dumps of different clusters. An input without Nodes is not a dump but a
// set of overrides, so it is compared only with itself, and may replace the ClusterVersion of another input.
func checkSameCluster(inputs []input) error {
	ofDumps := identities{}
	for _, in := range inputs {
		files := in.files()
		known := ofDumps
		if len(objectsOf(cluster.Nodes, files)) == 0 {
			known = identities{}
		}
		for _, f := range files {
			if err := known.add(f); err != nil {
				return err
			}
		}
	}
	return nil
}

// add records the identities in a file. It returns an error if one of them differs from an earlier one.
func (known identities) add(f *file) error {
	for _, o := range f.objects {
		idType, value := clusterIdentity(o)
		if value == "" {
			continue
		}
		if first, ok := known[idType]; !ok {
			known[idType] = identity{value: value, fileLabel: f.label}
		} else if first.value != value {
			return fmt.Errorf("the input holds two clusters: %s has the %s %q, and %s has %q; pass the files of only one cluster",
				first.fileLabel, idType, first.value, f.label, value)
		}
	}
	return nil
}

// clusterIdentity returns the value by which an object identifies its cluster, or "" if it has none.
func clusterIdentity(o cluster.Object) (idType, value string) {
	switch o := o.(type) {
	case *configv1.ClusterVersion:
		return "cluster ID", string(o.Spec.ClusterID)
	case *configv1.Infrastructure:
		if !isMasked(o.Status.InfrastructureName) {
			return "infrastructure name", o.Status.InfrastructureName
		}
	}
	return "", ""
}
