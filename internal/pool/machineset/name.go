package machineset

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
)

// maxName leaves room for the six characters that a Machine adds, within the 63 of a GCP instance name.
const maxName = 57

// Old GCP clusters have "w" for "worker".
var workerSuffix = regexp.MustCompile(`^(?:worker|w)(-.+)?$`)

// Name returns the name of the pool's clone of a set: INFRAID-POOL-SUFFIX for the installer's INFRAID-worker-SUFFIX. Any
// other name, and one that must be cut, ends in a hash that keeps it apart from the clones of other sets.
func CloneName(source *machinev1.MachineSet, pool string) string {
	id := infraID(source)
	stem := strings.TrimPrefix(id+"-"+pool, "-")
	rest, ours := strings.CutPrefix(source.Name, id+"-")
	name := stem + "-" + rest
	if m := workerSuffix.FindStringSubmatch(rest); ours && m != nil {
		if name = stem + m[1]; len(name) <= maxName {
			return name
		}
	}
	sum := sha256.Sum256([]byte(pool + "/" + source.Name))
	hash := fmt.Sprintf("-%x", sum[:3])
	return strings.TrimRight(name[:min(len(name), maxName-len(hash))], "-.") + hash
}

func infraID(set *machinev1.MachineSet) string {
	return cmp.Or(set.Spec.Template.Labels[clusterLabel], set.Labels[clusterLabel])
}

// IsNamedForZone reports whether a set has the name that Name gives to the pool's clone of the installer's worker set for
// a zone. The installer's names end in the zone (AWS), its last letter (GCP), the region and the zone (Azure), a number,
// or nothing.
func IsNamedForZone(set *machinev1.MachineSet, pool, zone string) bool {
	suffix, ok := strings.CutPrefix(set.Name, strings.TrimPrefix(infraID(set)+"-"+pool, "-"))
	if !ok || suffix == "" || suffix[0] != '-' {
		return ok && suffix == ""
	}
	suffix = strings.ReplaceAll(suffix, "-", "")
	return zone == "" && len(suffix) == 1 || suffix != "" && strings.HasSuffix(strings.ReplaceAll(zone, "-", ""), suffix)
}
