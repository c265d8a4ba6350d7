package gitops

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// freeFormMaps names the maps of a providerSpec in which a key is significant even if its value is empty.
var freeFormMaps = []string{"tags", "labels", "matchLabels", "serverMetadata"}

// dropEmptyFields removes the fields that a provider treats as absent. The Machine API's webhook and the boot image controller
// add such fields when they decode and encode a providerSpec, and each release adds different ones.
func dropEmptyFields(value any) (isEmpty bool) {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			if entries, _ := child.(map[string]any); len(entries) > 0 && slices.Contains(freeFormMaps, key) {
				continue
			}
			if dropEmptyFields(child) {
				delete(value, key)
			}
		}
		return len(value) == 0
	case []any:
		for _, item := range value {
			dropEmptyFields(item)
		}
		return len(value) == 0
	}
	return value == nil || value == ""
}

// webhookEmptyFields maps a providerSpec's kind to the empty fields that the Machine API's webhook adds to list items. They
// follow the JSON tags in openshift/api. On GCP these fields are nulls, which the Application ignores.
var webhookEmptyFields = map[string][]struct {
	list  string
	path  []string
	value any
}{
	"AWSMachineProviderConfig": {
		{list: "blockDevices", path: []string{"ebs", "kmsKey"}, value: map[string]any{}},
		{list: "tags", path: []string{"value"}, value: ""},
	},
	"AzureMachineProviderSpec": {
		{list: "dataDisks", path: []string{"managedDisk"}, value: map[string]any{"storageAccountType": ""}},
	},
}

// addWebhookEmptyFields makes lists match what the cluster stores. Argo CD compares each list as a whole, so a MachineSet
// whose file lacked these fields would be out of sync as soon as it was created.
func addWebhookEmptyFields(provider map[string]any) {
	kind, _ := provider["kind"].(string)
	for _, field := range webhookEmptyFields[kind] {
		items, _ := provider[field.list].([]any)
		parentPath, key := field.path[:len(field.path)-1], field.path[len(field.path)-1]
		for _, item := range items {
			object, _ := item.(map[string]any)
			value, _, _ := unstructured.NestedFieldNoCopy(object, parentPath...)
			if parent, ok := value.(map[string]any); ok && parent[key] == nil {
				parent[key] = field.value
			}
		}
	}
}
