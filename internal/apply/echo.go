package apply

import (
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/redact"
)

// redactAnswer hides credentials in the server's warnings about a write and in its refusal, in place. Validation and
// admission may quote the object, and the terminal, the run record and the operator's reports all repeat their words.
func redactAnswer(step plan.Step, warnings []string, err error) {
	hide := func(text *string) { *text = redact.Echo(*text, step.Body, step.Before, step.After) }
	for i := range warnings {
		hide(&warnings[i])
	}
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		hide(&refusal.ErrStatus.Message)
	}
}
