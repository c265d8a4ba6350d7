package gitops

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// freeForm names the maps of a providerSpec in which a key means something even if its value is empty.
var freeForm = []string{"tags", "labels", "matchLabels", "serverMetadata"}

// dropBlanks removes what a provider reads as absent. The Machine API's webhook and the boot image controller pass a
// providerSpec through their Go types, which adds such fields, and different ones in each release.
func dropBlanks(value any) (blank bool) {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			if entries, _ := child.(map[string]any); len(entries) > 0 && slices.Contains(freeForm, key) {
				continue
			}
			if dropBlanks(child) {
				delete(value, key)
			}
		}
		return len(value) == 0
	case []any:
		for _, item := range value {
			dropBlanks(item)
		}
		return len(value) == 0
	}
	return value == nil || value == ""
}

// storedBlanks has, by the providerSpec's kind, the empty fields that the Machine API's webhook adds to the items of a
// list. They follow the JSON tags in openshift/api. GCP's are nulls, which the Application ignores.
var storedBlanks = map[string][]struct {
	list  string
	path  []string
	value any
}{
	"AWSMachineProviderConfig": {{"blockDevices", []string{"ebs", "kmsKey"}, map[string]any{}}, {"tags", []string{"value"}, ""}},
	"AzureMachineProviderSpec": {{"dataDisks", []string{"managedDisk"}, map[string]any{"storageAccountType": ""}}},
}

// addStoredBlanks writes lists as the cluster stores them. Argo CD compares a list whole, so a MachineSet whose file
// lacked these fields would be out of sync as soon as it was created.
func addStoredBlanks(provider map[string]any) {
	kind, _ := provider["kind"].(string)
	for _, blank := range storedBlanks[kind] {
		items, _ := provider[blank.list].([]any)
		last := len(blank.path) - 1
		for _, item := range items {
			object, _ := item.(map[string]any)
			value, _, _ := unstructured.NestedFieldNoCopy(object, blank.path[:last]...)
			if parent, ok := value.(map[string]any); ok && parent[blank.path[last]] == nil {
				parent[blank.path[last]] = blank.value
			}
		}
	}
}
