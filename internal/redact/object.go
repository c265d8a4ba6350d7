package redact

import (
	"encoding/json"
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

// Object returns a copy of a manifest or a merge patch with possible credentials hidden. It hides the values of fields with
// names such as token, env and args, and other tools' annotations. It applies Config to a ConfigMap's data and to the undo
// record, and Text to every other string.
func Object(object map[string]any) map[string]any {
	if object == nil {
		return nil
	}
	masked, _ := new(masker).value(nil, object, false).(map[string]any)
	return masked
}

// Find returns the locations of the values that Object would hide.
func Find(object map[string]any) []Credential {
	var m masker
	m.value(nil, object, false)
	return m.found
}

// masker hides values and collects their locations.
type masker struct{ found []Credential }

// publicFields hold labels and resource quantities. Their keys may contain any word, and their values are never credentials.
var publicFields = strings.Fields(`labels matchLabels selector nodeSelector tolerations taints affinity topologySpreadConstraints
	requests limits overhead capacity allocatable`)

// value masks a JSON value. sensitive is true inside a field that holds credentials.
func (m *masker) value(path []string, value any, sensitive bool) any {
	switch v := value.(type) {
	case string:
		masked := Text(v)
		if sensitive && v != "" {
			masked = Hidden
		}
		if masked != v {
			m.found = append(m.found, Credential{Key: join(path), value: v})
		}
		return masked
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = m.value(append(slices.Clip(path), index(i)), item, sensitive)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			fields[key] = m.field(append(slices.Clip(path), key), v, sensitive)
		}
		return fields
	}
	return value
}

// field masks one field of parent. The last element of path is the field's name.
func (m *masker) field(path []string, parent map[string]any, sensitive bool) any {
	key, parentKey := path[len(path)-1], ""
	if len(path) > 1 {
		parentKey = path[len(path)-2]
	}
	value := parent[key]
	text, isText := value.(string)
	switch {
	case slices.Contains(publicFields, key) && !anyIn(path, freeFormMaps):
		return value
	case isText && len(path) == 2 && parentKey == "data":
		if strings.HasSuffix(key, "_TOLERATIONS") { // Rook's ConfigMap holds tolerations as YAML under such keys.
			return m.yaml(join(path), []string{"tolerations"}, text)
		}
		return m.config(join(path), text)
	case isText && parentKey == "annotations" && key == v1alpha1.UndoAnnotation:
		return m.undoRecord(join(path), text)
	case isText && parentKey == "annotations" && strings.HasPrefix(key, v1alpha1.GroupVersion.Group+"/"):
		return value
	case parentKey == "annotations":
		sensitive = !IsKnownAnnotation(key)
	case sensitive:
		// A reference to a Secret, or the name of a variable, is no credential.
		sensitive = anyIn(path, freeFormMaps) || !slices.Contains([]string{"name", "namespace", "key"}, key)
	case key == "value":
		name, _ := parent["name"].(string)
		label, _ := parent["key"].(string)
		sensitive = isCredentialName(name) || isCredentialName(label)
	default:
		// A map named tokenService configures a program, whereas a map whose name ends in "credentials" holds them.
		_, isMap := value.(map[string]any)
		sensitive = isProgramInput(key) || isCredentialName(key) && (!isMap || credentialMapName.MatchString(key))
	}
	return m.value(path, value, sensitive)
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

var jsonString = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*("|\\?$)`)

// undoRecord masks the parts of a configuration that an undo record has saved. It reads the record as plain JSON, so that it
// also works on records of other versions.
func (m *masker) undoRecord(location, text string) string {
	var record map[string]any
	if json.Unmarshal([]byte(text), &record) != nil {
		// Replace only the strings, so that the masked record fails to parse for the same reason.
		masked := replace(jsonString, text, func(match []string) string { return `"` + Hidden + match[1] })
		if masked != text {
			m.found = append(m.found, Credential{Key: location, value: text})
		}
		return masked
	}
	before := len(m.found)
	entries, _ := record["fields"].([]any)
	for _, item := range entries {
		entry, _ := item.(map[string]any)
		inner, _ := entry["inner"].([]any)
		if len(inner) == 0 {
			continue // Outside a configuration, only placement fields are ever recorded.
		}
		path := make([]string, len(inner))
		for i, name := range inner {
			path[i], _ = name.(string)
		}
		if source, ok := entry["source"].(string); ok {
			entry["source"] = m.yaml(location, path, source)
		}
		if original, ok := entry["original"]; ok {
			data, _ := json.Marshal(original) // A value decoded from JSON always encodes.
			if json.Unmarshal([]byte(m.yaml(location, path, string(data))), &original) != nil {
				original = Hidden
			}
			entry["original"] = original
		}
	}
	if len(m.found) == before {
		return text
	}
	masked, _ := json.Marshal(record)
	return string(masked)
}

func index(i int) string { return "[" + strconv.Itoa(i) + "]" }

func isIndex(name string) bool { return strings.HasPrefix(name, "[") }

func join(path []string) string { return strings.ReplaceAll(strings.Join(path, "."), ".[", "[") }
