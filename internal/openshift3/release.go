package openshift3

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/infranodes/oc-infra/internal/source/inventory"
)

// The minor versions of OpenShift 3 at which the installer changed.
const (
	infraSelectorRelease = 7  // added openshift_hosted_infra_selector
	roleLabelRelease     = 9  // added the node-role labels
	nodeGroupRelease     = 10 // replaced openshift_node_labels with node groups
	lastRelease          = 11
)

// release is a version 3.N.
type release struct {
	minor int
	// unknown says why minor had to be assumed. It is empty if the input names the release.
	unknown string
}

func (r release) String() string { return fmt.Sprintf("3.%d", r.minor) }

func (r release) hasRoleLabels() bool { return r.minor >= roleLabelRelease }

func (r release) hasNodeGroups() bool { return r.minor >= nodeGroupRelease }

// releasePattern also accepts 1.N, because OpenShift Origin was numbered 1.0 to 1.5 before it continued with 3.6.
var releasePattern = regexp.MustCompile(`^[-v]?[13]\.([0-9]{1,2})\b`)

// readRelease takes the release from the first version variable that names one. Without one, it assumes 3.11 if a node has
// a node group, and otherwise 3.9.
func (c *Cluster) readRelease(nodes []string) {
	usesGroups := slices.ContainsFunc(nodes, func(name string) bool { return c.vars.ofHost(name, groupNameVar).defined })
	c.release = release{minor: roleLabelRelease, unknown: "the inventory sets no openshift_release"}
	if usesGroups {
		c.release.minor = lastRelease
	}
	for _, name := range []string{"openshift_release", "openshift_image_tag", "openshift_pkg_version", "openshift_version"} {
		v := c.vars.global(name)
		switch match := releasePattern.FindStringSubmatch(v.text()); {
		case v.Value == json.Number("3.10"), v.Value == json.Number("3.1") && usesGroups:
			c.release = release{minor: nodeGroupRelease}
			c.warnings = append(c.warnings, v.String()+" is taken to mean 3.10, but Ansible reads it as the number 3.1: write v3.10")
			return
		case match != nil:
			minor, _ := strconv.Atoi(match[1])
			c.release = release{minor: minor}
			return
		case inventory.IsUnresolved(v.Value):
			c.release.unknown = v.whyUnknown()
		case v.defined:
			c.release.unknown = v.String() + " names no release of OpenShift 3"
		}
	}
	c.warnings = append(c.warnings, fmt.Sprintf("%s, so %s is assumed from the variables that give the hosts their roles",
		c.release.unknown, c.release))
}
