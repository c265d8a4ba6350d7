package monitoringconfig

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
)

// A validator checks a value that is not null and has the right type. The rules follow the operator's
// pkg/manifests/config.go, and manifests.go for the errors that show only when the operator builds a workload.
type validator func(c *checker, at location, value any)

// CollectionProfilesGate is the feature gate that collectionProfile needs until it is on by default.
const CollectionProfilesGate = "MetricsCollectionProfiles"

// reportRefused reports a value that the operator refuses.
func (c *checker) reportRefused(at location, problem, fix string) {
	c.report(at, WrongValue, Refused, problem, "", fix)
}

// reportDegrading reports a value that degrades one component in releases before refusedFrom, and is refused from then on.
func (c *checker) reportDegrading(at location, refusedFrom release, problem, fix string) {
	effect := Degrades
	if c.release >= refusedFrom {
		effect = Refused
	}
	c.report(at, WrongValue, effect, problem, "", fix)
}

// lookup returns the value at a path, whose keys may be in any case, or nil.
func lookup(value any, keys ...string) any {
	for _, want := range keys {
		mapping, _ := value.(map[string]any)
		value = nil
		for key := range mapping {
			if key == want || value == nil && strings.EqualFold(key, want) {
				value = mapping[key]
			}
		}
	}
	return value
}

// oneOf accepts the allowed strings, and "" for the default. refusedFrom is as for reportDegrading.
func oneOf(refusedFrom release, allowed ...string) validator {
	return func(c *checker, at location, value any) {
		if value != "" && !slices.Contains(allowed, value.(string)) {
			c.reportDegrading(at, refusedFrom, "has a value that is not supported", "Set it to one of "+strings.Join(allowed, ", ")+".")
		}
	}
}

func between(low, high int64) validator {
	return func(c *checker, at location, value any) {
		if n, fits := value.(int64); !fits || n < low || n > high {
			c.reportRefused(at, "is out of range", fmt.Sprintf("Set it to a number from %d to %d.", low, high))
		}
	}
}

func validInterval(c *checker, at location, value any) {
	d, err := model.ParseDuration(value.(string))
	if value != "" && (err != nil || time.Duration(d) < 5*time.Second || time.Duration(d) > 5*time.Minute) {
		c.reportRefused(at, "is not a duration from 5s to 5m", "Set it to a duration in that range, such as 30s.")
	}
}

func validCollectionProfile(c *checker, at location, value any) {
	if value != "minimal" || c.release >= acceptsProfiles {
		oneOf(always, "full", "minimal")(c, at, value)
		return
	}
	c.reportRefused(at, "needs the Technology Preview feature "+CollectionProfilesGate,
		"Remove it until the cluster runs "+acceptsProfiles.String()+".")
	c.problems[len(c.problems)-1].UnlessGate = CollectionProfilesGate
}

func validQueryLogFile(c *checker, at location, value any) {
	file := value.(string)
	dir := path.Dir(file)
	isStream := slices.Contains([]string{"/dev/stdout", "/dev/stderr", "/dev/null"}, file)
	if c.release < validatesEarly {
		isStream = slices.Contains([]string{"stdout", "stderr", "null"}, path.Base(file))
	}
	inRelativeDir := !path.IsAbs(file) && dir != "."
	inForbiddenDir := dir == "/" || dir == "/dev" && !isStream
	if c.release >= checksQueryLog && (inRelativeDir || inForbiddenDir) {
		c.reportDegrading(at, validatesEarly, "is not a path that Prometheus can log to",
			"Give a file name, /dev/stdout, or an absolute path in a directory other than / and /dev.")
	}
}

// validAlertmanagerAPI rejects v1, which Prometheus 3 dropped. Only 4.18 and 4.19 check for it.
func validAlertmanagerAPI(c *checker, at location, value any) {
	effect := c.release.effectOf(blocksUpgradeOnV1, refusesV1)
	if value == "v1" && effect != Ignored && c.release <= refusesV1 {
		c.report(at, WrongValue, effect, "names an Alertmanager API that Prometheus 3 does not have", "accepts it", "Set it to v2.")
	}
}

func validSecretKey(c *checker, at location, value any) {
	for _, key := range []string{"name", "key"} {
		if part := lookup(value, key); part == nil || part == "" {
			c.reportDegrading(at, never, "has no "+key, "Give both the Secret's name and its key.")
			return
		}
	}
}

// collectorPattern checks a regular expression in the nodeExporter block, if an enabled collector uses it.
func collectorPattern(refusedFrom release, used func(collectors any) bool) validator {
	return func(c *checker, at location, value any) {
		if _, err := regexp.Compile(value.(string)); err != nil && used(lookup(c.root, "nodeExporter", "collectors")) {
			c.reportDegrading(at, refusedFrom, "is not a regular expression", `Correct it. To match any text, write ".*" and not "*".`)
		}
	}
}

var (
	validUnit      = collectorPattern(validatesEarly, func(collectors any) bool { return lookup(collectors, "systemd", "enabled") == true })
	validInterrupt = collectorPattern(validatesEarly, func(any) bool { return true })
	validDevice    = collectorPattern(never, func(collectors any) bool {
		return lookup(collectors, "netdev", "enabled") != false || lookup(collectors, "netclass", "enabled") != false
	})
)

func validResourceLabels(c *checker, at location, value any) {
	var resources []any
	for i, item := range value.([]any) {
		here := at.child(fmt.Sprintf("[%d]", i), at.line)
		switch resource := lookup(item, "resource"); {
		case resource != "jobs" && resource != "cronjobs":
			c.reportRefused(here, "is not for a resource that is supported", "Set its resource to jobs or cronjobs.")
		case slices.Contains(resources, resource):
			c.reportRefused(here, "repeats a resource", "Join the two entries into one.")
		default:
			resources = append(resources, resource)
		}
		labels, _ := lookup(item, "labels").([]any)
		distinct := map[string]bool{}
		for _, label := range labels {
			if name, _ := label.(string); name != "" {
				distinct[name] = true
			}
		}
		if len(labels) == 0 || len(distinct) < len(labels) {
			c.reportRefused(here, "has no labels, or has an empty or repeated label", "List one or more labels, each once.")
		}
	}
}
