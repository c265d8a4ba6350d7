package redact

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/infranodes/oc-infra/api/v1alpha1"
)

// Credential is the location of a value that may be a credential.
type Credential struct {
	// Key is a path such as data.config.yaml[prometheusK8s.remoteWrite[0].url].
	Key string
	// Comment is true if the value is a YAML comment, which has no effect on a cluster.
	Comment bool

	value string
}

// MaskObject returns a copy of a manifest or a merge patch with possible credentials hidden. It hides the values of fields with
// names such as token, env and args, and other tools' annotations. It applies MaskConfig to a ConfigMap's data and to the undo
// record, and MaskText to every other string.
func MaskObject(object map[string]any) map[string]any {
	if object == nil {
		return nil
	}
	return new(masker).maskObject(object)
}

// Find returns the locations of the values that MaskObject would hide.
func Find(object map[string]any) []Credential {
	var m masker
	m.maskObject(object)
	return m.found
}

// masker hides values and collects their locations.
type masker struct{ found []Credential }

// publicFields hold labels and resource quantities. Their keys may contain any word, and their values are never credentials.
var publicFields = strings.Fields(`labels matchLabels selector nodeSelector tolerations taints affinity topologySpreadConstraints
	requests limits overhead capacity allocatable`)

func (m *masker) maskObject(object map[string]any) map[string]any {
	const sensitive = false
	masked, _ := m.maskValue(nil, object, sensitive).(map[string]any)
	return masked
}

// maskValue masks a JSON value. sensitive is true inside a field that holds credentials.
func (m *masker) maskValue(path []string, value any, sensitive bool) any {
	switch v := value.(type) {
	case string:
		masked := MaskText(v)
		if sensitive && v != "" {
			masked = Hidden
		}
		if masked != v {
			m.found = append(m.found, Credential{Key: formatPath(path), value: v})
		}
		return masked
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = m.maskValue(append(slices.Clip(path), indexSegment(i)), item, sensitive)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			fields[key] = m.maskField(append(slices.Clip(path), key), v, sensitive)
		}
		return fields
	}
	return value
}

// maskField masks one field of parent. The last element of path is the field's name.
func (m *masker) maskField(path []string, parent map[string]any, sensitive bool) any {
	key := path[len(path)-1]
	var parentKey string
	if len(path) > 1 {
		parentKey = path[len(path)-2]
	}
	value := parent[key]
	text, isText := value.(string)
	switch {
	case slices.Contains(publicFields, key) && !containsAnyKey(path, freeFormMaps):
		return value
	case isText && len(path) == 2 && parentKey == "data":
		if strings.HasSuffix(key, "_TOLERATIONS") { // Rook's ConfigMap holds tolerations as YAML under such keys.
			return m.maskYAML(formatPath(path), []string{"tolerations"}, text)
		}
		return m.maskConfig(formatPath(path), text)
	case isText && parentKey == "annotations" && key == v1alpha1.UndoAnnotation:
		return m.maskUndoRecord(formatPath(path), text)
	case isText && parentKey == "annotations" && strings.HasPrefix(key, v1alpha1.GroupVersion.Group+"/"):
		return value
	case parentKey == "annotations":
		sensitive = !IsKnownAnnotation(key)
	case sensitive:
		// Inside a sensitive field, these keys refer to a Secret or name a variable, so their values are not credentials.
		sensitive = containsAnyKey(path, freeFormMaps) || !slices.Contains([]string{"name", "namespace", "key"}, key)
	case key == "value":
		// In a pair such as {name: token, value: abc}, the name says what the value is.
		name, _ := parent["name"].(string)
		label, _ := parent["key"].(string)
		sensitive = isCredentialName(name) || isCredentialName(label)
	default:
		// A map is sensitive only if its name ends in a credential word. For example, "credentials" holds credentials, but
		// "tokenService" configures a program.
		_, isMap := value.(map[string]any)
		sensitive = isProgramInput(key) || isCredentialName(key) && (!isMap || credentialMapName.MatchString(key))
	}
	return m.maskValue(path, value, sensitive)
}

var credentialMapName = regexp.MustCompile(`(?i)(?:headers|` + credentialWords + `)s?$`)

// isProgramInput reports whether a field is passed to a program, which may accept a credential under any name.
func isProgramInput(name string) bool {
	switch name {
	case "env", "args", "command", "userData", "customData", "gcpMetadata", "serverMetadata":
		return true
	}
	return strings.HasSuffix(name, "Env") || strings.HasSuffix(name, "Args")
}

// knownAnnotations are the prefixes of the annotations that oc-infra reads.
var knownAnnotations = []string{
	v1alpha1.GroupVersion.Group + "/",
	// Tools that manage an object.
	"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance", "argocd.argoproj.io/sync-",
	"apps.open-cluster-management.io/hosting-subscription", "hive.openshift.io/managed", "ingress.operator.openshift.io/owned",
	// Machines and nodes.
	"machine.openshift.io/", "machineconfiguration.openshift.io/", "cluster.x-k8s.io/", "autoscaling.openshift.io/",
	"capacity.cluster-autoscaler.kubernetes.io/", "cluster-autoscaler.kubernetes.io/",
	// Namespaces, workloads and pods.
	"openshift.io/node-selector", "scheduler.alpha.kubernetes.io/", "deployment.kubernetes.io/revision",
	"kubernetes.io/config.mirror", "openshift.io/build.name", "openshift.io/scc", "openshift.io/required-scc",
	"olm.operatorNamespace",
	// Storage.
	"storageclass.kubernetes.io/", "storageclass.beta.kubernetes.io/", "pv.kubernetes.io/", "volume.kubernetes.io/",
	"volume.beta.kubernetes.io/storage-", "storage.alpha.kubernetes.io/",
}

// IsKnownAnnotation reports whether oc-infra reads an annotation. Any other annotation may hold a credential: "oc apply", for
// example, keeps a copy of the whole object in one.
func IsKnownAnnotation(key string) bool {
	return slices.ContainsFunc(knownAnnotations, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

func indexSegment(i int) string { return "[" + strconv.Itoa(i) + "]" }

func isIndexSegment(name string) bool { return strings.HasPrefix(name, "[") }

func formatPath(path []string) string { return strings.ReplaceAll(strings.Join(path, "."), ".[", "[") }
