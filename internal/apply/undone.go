package apply

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

// UndoneFailure returns the Failure for a step that keeps being undone. If possible, it names the other writer.
func (c *Client) UndoneFailure(ctx context.Context, step plan.Step) *runrecord.Failure {
	if step.Action == plan.Evict {
		return &runrecord.Failure{Reason: runrecord.Undone,
			Cause: fmt.Sprintf("the pods of %s keep coming back to the node that they are evicted from", step.Workload),
			Next: finding.Advice("Remove the toleration, node selector or nodeName that puts the pods there, or list the " +
				"workload in exemptWorkloads, and run the command again.")}
	}
	var object metav1.PartialObjectMetadata
	if resource, err := c.resourceOf(ctx, step); err == nil {
		// A Snapshot has no complete managedFields. If this request fails, the message just names no field manager.
		_, _ = send(ctx, c.request(http.MethodGet, resource, step.Object.Namespace).Name(step.Object.Name), nil, &object)
	}
	return &runrecord.Failure{Reason: runrecord.Undone,
		Cause: fmt.Sprintf("%s was undone %d times", describe(step), maxRepeats) +
			conflictingManagers(object.ManagedFields, step.Body),
		Next: finding.Advice("Make the change in that writer's source, such as its Git repository (`oc infra render` writes " +
			"the files), or stop the writer. Then run the command again.")}
}

// conflictingManagers returns the end of a sentence that names the other field managers of the fields that a patch sets.
// A writer that undoes the patch by removing the fields does not own them. So if no other manager owns any of the fields,
// the sentence names all other field managers of the object.
func conflictingManagers(entries []metav1.ManagedFieldsEntry, patch map[string]any) string {
	var owners, others []string
	for _, entry := range entries {
		if entry.Manager == FieldManager || entry.Subresource == "status" || entry.FieldsV1 == nil {
			continue
		}
		var fields map[string]any
		if err := json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields); err != nil {
			continue
		}
		others = append(others, entry.Manager)
		if ownsAnyField(fields, patch) {
			owners = append(owners, entry.Manager)
		}
	}
	switch {
	case len(owners) > 0:
		return " by the field manager " + phrase.List(owners)
	case len(others) > 0:
		return "; the object's other field managers are " + phrase.List(others)
	}
	return " by an unknown writer; the API server's audit log names it"
}

// ownsAnyField reports whether a field manager's set of fields, in FieldsV1 form, has any field that a merge patch sets.
func ownsAnyField(fields, patch map[string]any) bool {
	for key, value := range patch {
		owned, found := fields["f:"+key].(map[string]any)
		inner, nested := value.(map[string]any)
		// An atomic map is owned as a whole, with nothing listed below it.
		if found && (!nested || len(owned) == 0 || ownsAnyField(owned, inner)) {
			return true
		}
	}
	return false
}
