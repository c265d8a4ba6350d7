package monitoringconfig

import (
	"fmt"
	"math"

	"k8s.io/apimachinery/pkg/util/version"
)

// release counts minor releases: 4.18 is 18. OpenShift 5.0 is the same
// generation as 4.23, so it is 23, and 5.1 is 24.
type release int

const (
	firstOf5 release = 23
	// newest is the last release whose keys are known: 5.1.
	newest release = 24
	never  release = math.MaxInt32

	// How the operator's decoder hardened (pkg/manifests/config.go).
	warnsOfKeys   release = 17 // unknown and duplicate keys block upgrades
	refusesKeys   release = 18 // they are refused; wrong case and unquoted strings block upgrades
	refusesSloppy release = 19 // those are refused too

	// How it treats the names that it reserves among externalLabels.
	warnsOfReserved release = 19
	refusesReserved release = 20

	// How it treats version 1 of the API of an additional Alertmanager.
	warnsOfV1 release = 18
	refusesV1 release = 19

	checksQueryLog release = 11 // the path of queryLogFile is checked
	takesProfiles  release = 19 // collectionProfile no longer needs a feature set
	validatesEarly release = 23 // most values that only failed their own component are refused
)

func releaseOf(v *version.Version) release {
	switch {
	case v == nil || v.Major() > 5:
		return newest + 1
	case v.Major() == 5:
		return firstOf5 + release(min(v.Minor(), 1000))
	case v.Major() == 4:
		return release(min(v.Minor(), 1000))
	}
	return 0
}

func (r release) String() string {
	if r >= firstOf5 {
		return fmt.Sprintf("5.%d", r-firstOf5)
	}
	return fmt.Sprintf("4.%d", int(r))
}

// Next returns the minor release after v, or nil if v is nil. After 4.22 that
// is 4.23, which reads its config as 5.0 does, and after 4.23 it is 5.1.
func Next(v *version.Version) *version.Version {
	switch {
	case v == nil:
		return nil
	case v.Major() == 4 && releaseOf(v) == firstOf5:
		return version.MajorMinor(5, 1)
	}
	return version.MajorMinor(v.Major(), v.Minor()+1)
}

// stricter returns the effect of a fault that blocks upgrades from one release
// on, and is refused from another.
func (r release) stricter(blocks, refuses release) Effect {
	switch {
	case r >= refuses:
		return Refused
	case r >= blocks:
		return BlocksUpgrade
	}
	return Ignored
}
