package machineset

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
)

// maxNameLength allows for the 6 characters that a Machine's name adds, within the 63 of a GCP instance name.
const maxNameLength = 57

// workerSuffix also matches "w", which old GCP clusters use for "worker".
var workerSuffix = regexp.MustCompile(`^(?:worker|w)(-.+)?$`)

// CloneName returns the name of a pool's clone of a MachineSet: the installer's INFRAID-worker-SUFFIX becomes
// INFRAID-POOL-SUFFIX. Any other name, and a name that must be shortened, ends in a hash that keeps it unique.
func CloneName(source *machinev1.MachineSet, pool string) string {
	prefix := cloneNamePrefix(source, pool)
	rest, hasInfraID := strings.CutPrefix(source.Name, infraID(source)+"-")
	name := prefix + "-" + rest
	if m := workerSuffix.FindStringSubmatch(rest); hasInfraID && m != nil {
		name = prefix + m[1]
		if len(name) <= maxNameLength {
			return name
		}
	}
	sum := sha256.Sum256([]byte(pool + "/" + source.Name))
	hash := fmt.Sprintf("-%x", sum[:3])
	shortened := name[:min(len(name), maxNameLength-len(hash))]
	return strings.TrimRight(shortened, "-.") + hash
}

// cloneNamePrefix returns INFRAID-POOL, or POOL alone if the MachineSet has no infrastructure ID.
func cloneNamePrefix(set *machinev1.MachineSet, pool string) string {
	return strings.TrimPrefix(infraID(set)+"-"+pool, "-")
}

// infraID returns the infrastructure ID of a MachineSet's cluster, with which the installer starts the names of MachineSets.
func infraID(set *machinev1.MachineSet) string {
	return cmp.Or(set.Spec.Template.Labels[clusterLabel], set.Labels[clusterLabel])
}

// IsNamedForZone reports whether a MachineSet has the CloneName of the installer's worker MachineSet for a zone. The
// installer's names end in the zone (AWS), its last letter (GCP), the region and the zone (Azure), a number, or nothing.
func IsNamedForZone(set *machinev1.MachineSet, pool, zone string) bool {
	prefix := cloneNamePrefix(set, pool)
	if set.Name == prefix {
		return true
	}
	suffix, hasPrefix := strings.CutPrefix(set.Name, prefix+"-")
	suffix = strings.ReplaceAll(suffix, "-", "")
	switch {
	case !hasPrefix || suffix == "":
		return false
	case zone == "": // Without zones, the installer numbers its MachineSets.
		return len(suffix) == 1
	}
	return strings.HasSuffix(strings.ReplaceAll(zone, "-", ""), suffix)
}
