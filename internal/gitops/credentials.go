package gitops

import (
	"fmt"
	"slices"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/redact"
)

// checkCredentials warns about a file that may hold a credential. It returns an error if the input is a snapshot in which
// a value that the file needs was masked.
func (o *Output) checkCredentials(file string, m *manifest, origin cluster.Origin) error {
	if masked := redact.FindPlaceholders(m.Object); len(masked) > 0 && !origin.Live {
		if slices.ContainsFunc(masked, func(c redact.Credential) bool { return !c.Comment }) {
			return fmt.Errorf("nothing was written, because the input hides values that %s must hold: %s\n"+
				"Syncing the file would overwrite them. Render from the live cluster, or add the real %s with another --from",
				file, phrase.List(redact.Keys(masked)), m.ref())
		}
		o.warn("%s has %q in place of comments that the input hides. To keep them, render from the live cluster.", file, redact.Hidden)
	}
	if found := redact.Find(m.Object); len(found) > 0 {
		o.warn("%s holds what may be credentials, in %s. Read it before you commit it.", file, phrase.List(redact.Keys(found)))
	}
	return nil
}
