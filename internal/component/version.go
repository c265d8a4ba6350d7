package component

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"
)

// versionSource says where to find the installed version of a product. Its fields are tried in this order.
type versionSource struct {
	// field, if set, is the path at which the operator writes the version in the object.
	field string
	// operators are names of OLM packages or ClusterServiceVersions. The default is the component's packages.
	operators []string
	// fallback, if set, returns the version or nil.
	fallback func(configObject) *version.Version

	// product names the versioned software in messages. The default is the component's Title.
	product string
}

// installed returns the installed version, or nil if it is not known.
func (src versionSource) installed(o configObject) *version.Version {
	v := cmp.Or(parseVersion(o.stringAt(src.field)), operatorVersion(o.snapshot, src.operators))
	if v == nil && src.fallback != nil {
		return src.fallback(o)
	}
	return v
}

// parseVersion returns nil if text is not a version.
func parseVersion(text string) *version.Version {
	v, _ := version.ParseGeneric(text)
	return v
}

// openShiftVersion is the fallback for an operator that is released with OpenShift and has the same version numbers.
func openShiftVersion(o configObject) *version.Version { return o.snapshot.Version() }

// minVersion is the first version of a product that reads a field.
type minVersion struct {
	version        string
	writeIfUnknown bool
}

// since allows a field to be written only if the installed version is known to be v or later.
func since(v string) minVersion { return minVersion{version: v} }

// sinceOrUnknown also allows the write if the version is unknown. Use it if only the product's earliest releases lack the
// field, or if the field's workload was introduced in the same release.
func sinceOrUnknown(v string) minVersion { return minVersion{version: v, writeIfUnknown: true} }

// skipIfTooOld returns why the field must not be written for the installed version, or nil.
func (src versionSource) skipIfTooOld(o configObject, spec fieldSpec) *Skip {
	required := spec.minVersion.version
	if required == "" {
		return nil
	}
	tolerations := spec.tolerations().String()
	reason := fmt.Sprintf("the placement setting needs %s %s or later, and the installed version is ", src.product, required)
	v := src.installed(o)
	switch {
	case v != nil && v.LessThan(version.MustParseGeneric(required)):
		return &Skip{Reason: reason + v.String(), Fix: fmt.Sprintf("Upgrade %s to %s or later.", src.product, required)}
	// The API server prunes a field that the CRD lacks, so tolerations in the object prove that this version has the field.
	case v != nil, spec.minVersion.writeIfUnknown, o.has(tolerations):
		return nil
	}
	return &Skip{
		Reason: reason + "not known",
		Fix: "Include the object's status and the operator's Subscription in the input. " +
			"If you know that the installed version has the setting, add one toleration to " + tolerations + " by hand.",
	}
}
