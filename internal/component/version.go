package component

import (
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// versionSource says where a cluster shows which version of a product it runs.
type versionSource struct {
	// product is its name in prose.
	product string
	// field, if set, is where the operator writes the version in the object.
	field string
	// operators are the names of its OLM packages and, where those differ, of its ClusterServiceVersions.
	operators []string
	// fallback, if set, is asked when neither gives a version.
	fallback func(object) *version.Version
}

// of returns the version, or nil if it is not known.
func (src versionSource) of(o object) *version.Version {
	if v := parseVersion(o.text(src.field)); v != nil {
		return v
	}
	if v := operatorVersion(o.s, src.operators); v != nil || src.fallback == nil {
		return v
	}
	return src.fallback(o)
}

// parseVersion returns nil for a text that is no version.
func parseVersion(text string) *version.Version {
	v, _ := version.ParseGeneric(text)
	return v
}

// openShiftVersion is the fallback for an operator that is released with OpenShift, under the same numbers.
func openShiftVersion(o object) *version.Version { return o.s.Version() }

// csvName splits the name of a ClusterServiceVersion. Older ones have no v before the version.
var csvName = regexp.MustCompile(`^([^.]+)\.v?(\d+\.\d+.*)$`)

// operatorVersion returns the oldest version of an operator that a Subscription or an operator's Deployment shows. They
// differ during an upgrade.
func operatorVersion(s *cluster.Snapshot, names []string) *version.Version {
	var oldest *version.Version
	consider := func(packageName, csv string) {
		match := csvName.FindStringSubmatch(csv)
		if match == nil || !slices.Contains(names, packageName) && !slices.Contains(names, match[1]) {
			return
		}
		if v := parseVersion(match[2]); v != nil && (oldest == nil || v.LessThan(oldest)) {
			oldest = v
		}
	}
	for _, sub := range objectsOf(s, subscriptions) {
		consider(sub.text("spec.name"), sub.text("status.installedCSV"))
	}
	for _, d := range s.Objects(cluster.Deployments) {
		consider("", d.GetLabels()[olmOwnerLabel])
	}
	return oldest
}

// minVersion is the first version of a product that reads a block.
type minVersion struct {
	version string
	// assumed lets the block be written when the version is not known.
	assumed bool
}

// since keeps a block from any version that is older, or is not known.
func since(v string) minVersion { return minVersion{version: v} }

// unlessBefore keeps a block only from a version that is known to be older. It is for a block whose workload or whose
// neighboring fields came with it, and for one that only the product's earliest releases lack.
func unlessBefore(v string) minVersion { return minVersion{version: v, assumed: true} }

// checkVersion returns why the installed version must not be given a part, or nil.
func (src versionSource) checkVersion(o object, needs minVersion, part PlacementField) *Skip {
	if needs.version == "" {
		return nil
	}
	switch v := src.of(o); {
	case v != nil && v.LessThan(version.MustParseGeneric(needs.version)):
		return &Skip{
			Reason: fmt.Sprintf("the setting came in %s %s, and the version here is %s", src.product, needs.version, v),
			Fix:    fmt.Sprintf("Upgrade %s to %s or later.", src.product, needs.version),
		}
	// The API server drops a field that the CRD lacks, so an object that has this one shows that it is read.
	case v != nil, needs.assumed, o.has(part.Tolerations.String()):
		return nil
	}
	return &Skip{
		Reason: fmt.Sprintf("the setting came in %s %s, and the version here is not known", src.product, needs.version),
		Fix: "Give oc-infra the object with its status, and the operator's Subscription. " +
			"If you know that the version has the setting, add one toleration to " + part.Tolerations.String() + " by hand.",
	}
}
