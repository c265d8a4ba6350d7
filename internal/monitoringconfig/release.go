package monitoringconfig

import (
	"fmt"
	"math"

	"k8s.io/apimachinery/pkg/util/version"
)

// release numbers the minor releases of OpenShift: 4.18 is 18. 5.0 behaves like 4.23, so it is 23, and 5.1 is 24.
type release int

const (
	// release50 is OpenShift 5.0.
	release50 release = 23
	// newestKnown is the last release whose keys are known: 5.1.
	newestKnown release = 24
	// always and never stand for a rule that applies in every release, or in none.
	always release = 0
	never  release = math.MaxInt32

	// The releases in which the operator's decoder (pkg/manifests/config.go) became stricter.
	blocksUpgradeOnKeys  release = 17 // unknown and duplicate keys block upgrades
	refusesKeys          release = 18 // unknown and duplicate keys are refused; wrong case and unquoted strings block upgrades
	refusesCaseAndQuotes release = 19 // wrong case and unquoted strings are refused

	// The releases that became stricter about reserved names in externalLabels.
	blocksUpgradeOnReserved release = 19
	refusesReserved         release = 20

	// The releases that became stricter about apiVersion v1 in additionalAlertmanagerConfigs.
	blocksUpgradeOnV1 release = 18
	refusesV1         release = 19

	checksQueryLog  release = 11 // the path of queryLogFile is checked
	acceptsProfiles release = 19 // collectionProfile no longer needs a feature set
	validatesEarly  release = 23 // most values that used to degrade one component are refused
)

// releaseOf treats a nil version as newer than every known release.
func releaseOf(v *version.Version) release {
	// The limit keeps an absurd version number from overflowing or reaching never.
	const maxMinor = 1000
	switch {
	case v == nil || v.Major() > 5:
		return newestKnown + 1
	case v.Major() == 5:
		return release50 + release(min(v.Minor(), maxMinor))
	case v.Major() == 4:
		return release(min(v.Minor(), maxMinor))
	}
	return 0
}

func (r release) String() string {
	if r >= release50 {
		return fmt.Sprintf("5.%d", r-release50)
	}
	return fmt.Sprintf("4.%d", int(r))
}

// NextRelease returns the minor release after v, or nil if v is nil. 4.23 behaves like 5.0, so 5.1 comes after it.
func NextRelease(v *version.Version) *version.Version {
	switch {
	case v == nil:
		return nil
	case v.Major() == 4 && releaseOf(v) == release50:
		return version.MajorMinor(5, 1)
	}
	return version.MajorMinor(v.Major(), v.Minor()+1)
}

// effectOf returns the effect of a problem in release r, given the first releases in which it blocks upgrades and is refused.
func (r release) effectOf(blocksUpgradeFrom, refusedFrom release) Effect {
	switch {
	case r >= refusedFrom:
		return Refused
	case r >= blocksUpgradeFrom:
		return BlocksUpgrade
	}
	return Ignored
}
