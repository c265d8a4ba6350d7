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

// Credential is a place that may hold one.
type Credential struct {
	// Key is a path such as data.config.yaml[prometheusK8s.remoteWrite[0].url].
	Key string
	// Comment says that it is a comment, and so has no effect on a cluster.
	Comment bool

	value string
}

// Object returns a copy of a manifest or a merge patch in which what may be a credential is hidden: the values of fields
// with names such as token, env and args, other tools' annotations, what Text hides in any other string, and what Config
// hides in a ConfigMap's data and in the undo record.
func Object(object map[string]any) map[string]any {
	if object == nil {
		return nil
	}
	masked, _ := new(finder).value(nil, object, false).(map[string]any)
	return masked
}

// Find returns the places that Object would change.
func Find(object map[string]any) []Credential {
	var f finder
	f.value(nil, object, false)
	return f.found
}

// finder masks values, and notes where.
type finder struct{ found []Credential }

// publicFields hold labels and amounts, whose names may have any word in them and whose values are never credentials.
var publicFields = strings.Fields(`labels matchLabels selector nodeSelector tolerations taints affinity topologySpreadConstraints
	requests limits overhead capacity allocatable`)

// value masks a JSON value. private says that it is inside a field that holds credentials.
func (f *finder) value(path []string, value any, private bool) any {
	switch v := value.(type) {
	case string:
		masked := Text(v)
		if private && v != "" {
			masked = Hidden
		}
		if masked != v {
			f.found = append(f.found, Credential{Key: join(path), value: v})
		}
		return masked
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = f.value(append(slices.Clip(path), index(i)), item, private)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			fields[key] = f.field(append(slices.Clip(path), key), v, private)
		}
		return fields
	}
	return value
}

// field masks the field of parent that the path ends in.
func (f *finder) field(path []string, parent map[string]any, private bool) any {
	key, above := path[len(path)-1], ""
	if len(path) > 1 {
		above = path[len(path)-2]
	}
	value := parent[key]
	text, isText := value.(string)
	switch {
	case slices.Contains(publicFields, key) && !anyIn(path, freeForm):
		return value
	case isText && len(path) == 2 && above == "data":
		if strings.HasSuffix(key, "_TOLERATIONS") { // Rook's
			return f.yaml(join(path), []string{"tolerations"}, text)
		}
		return f.config(join(path), text)
	case isText && above == "annotations" && key == v1alpha1.UndoAnnotation:
		return f.undoRecord(join(path), text)
	case isText && above == "annotations" && strings.HasPrefix(key, v1alpha1.GroupVersion.Group+"/"):
		return value
	case above == "annotations":
		private = !IsKnownAnnotation(key)
	case private:
		// A reference to a Secret, or the name of a variable, is no credential.
		private = anyIn(path, freeForm) || !slices.Contains([]string{"name", "namespace", "key"}, key)
	case key == "value":
		name, _ := parent["name"].(string)
		label, _ := parent["key"].(string)
		private = isCredentialName(name) || isCredentialName(label)
	default:
		// A block such as tokenService is named after a program, and one such as credentials after its content.
		_, isBlock := value.(map[string]any)
		private = isProgramInput(key) || isCredentialName(key) && (!isBlock || credentialBlock.MatchString(key))
	}
	return f.value(path, value, private)
}

var credentialBlock = regexp.MustCompile(`(?i)(?:headers|` + credentialWords + `)s?$`)

// isProgramInput reports whether a field is handed to a program, which may take a credential under any name.
func isProgramInput(name string) bool {
	switch name {
	case "env", "args", "command", "userData", "customData", "gcpMetadata", "serverMetadata":
		return true
	}
	return strings.HasSuffix(name, "Env") || strings.HasSuffix(name, "Args")
}

// knownAnnotations are the prefixes of the annotations that decisions read.
var knownAnnotations = []string{
	v1alpha1.GroupVersion.Group + "/",
	// Who manages an object.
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

// IsKnownAnnotation reports whether decisions read an annotation. Any other may hold anything, as the one in which
// "oc apply" keeps a copy of the object does.
func IsKnownAnnotation(key string) bool {
	return slices.ContainsFunc(knownAnnotations, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

var jsonString = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*("|\\?$)`)

// undoRecord masks what an undo record has kept of a configuration. It reads the record as plain JSON, so that it also
// passes on those of other versions.
func (f *finder) undoRecord(at, text string) string {
	var record map[string]any
	if json.Unmarshal([]byte(text), &record) != nil {
		// It stays damaged in the same way.
		masked := replace(jsonString, text, func(m []string) string { return `"` + Hidden + m[1] })
		if masked != text {
			f.found = append(f.found, Credential{Key: at, value: text})
		}
		return masked
	}
	before := len(f.found)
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
			entry["source"] = f.yaml(at, path, source)
		}
		if original, ok := entry["original"]; ok {
			data, _ := json.Marshal(original) // It came from JSON.
			if json.Unmarshal([]byte(f.yaml(at, path, string(data))), &original) != nil {
				original = Hidden
			}
			entry["original"] = original
		}
	}
	if len(f.found) == before {
		return text
	}
	masked, _ := json.Marshal(record)
	return string(masked)
}

func index(i int) string { return "[" + strconv.Itoa(i) + "]" }

func isIndex(name string) bool { return strings.HasPrefix(name, "[") }

func join(path []string) string { return strings.ReplaceAll(strings.Join(path, "."), ".[", "[") }
