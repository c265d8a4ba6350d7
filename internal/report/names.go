package report

import (
	"cmp"
	"strings"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// addTitle names the cluster. It also gives the time of capture, unless the cluster was read live.
func addTitle(p *page, prefix string, id overview.Identity, live bool) {
	var details []string
	if id.Version != "" {
		details = append(details, "OpenShift "+id.Version)
		if id.Platform != "" && id.Platform != "None" {
			details[0] += " on " + id.Platform
		}
	}
	if !live && !id.CapturedAt.IsZero() {
		details = append(details, "as of "+id.CapturedAt.Format("2006-01-02 15:04 MST"))
	}
	title := bold.span(prefix + " " + cmp.Or(id.Name, "an unnamed cluster"))
	subtitle := faint.span(inParentheses(details))
	if len(details) == 0 || width(title, subtitle) < p.width {
		p.line(title, spaces(1), subtitle)
	} else {
		p.line(title)
		p.paragraph(0, subtitle)
	}
}

func inParentheses(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return "(" + strings.Join(items, ", ") + ")"
}

// listNames names every item if showAll is true. Otherwise it names the first few and counts the rest.
func listNames(names []string, showAll bool) string {
	if showAll {
		return phrase.List(names)
	}
	return phrase.ShortList(names)
}

// objectNames names objects of one kind, such as "Nodes a and b".
func objectNames(refs []cluster.Ref, showAll bool) string {
	if len(refs) == 1 {
		return objectName(refs[0])
	}
	return refs[0].KindName() + "s " + listNames(lists.Map(refs, shortName), showAll)
}

func objectName(ref cluster.Ref) string {
	if isWholeCluster(ref) {
		return "the cluster"
	}
	return ref.KindName() + " " + shortName(ref)
}

// isWholeCluster reports whether a finding's object stands for the cluster as a whole.
func isWholeCluster(ref cluster.Ref) bool { return ref.Kind == cluster.Infrastructures.Kind }

// shortName leaves out the namespace for the kinds whose objects are all in one namespace.
func shortName(ref cluster.Ref) string {
	switch ref.Kind {
	case cluster.MachineSets.Kind, cluster.Machines.Kind, cluster.MachineAutoscalers.Kind, cluster.NodePools.Kind, "MachineHealthCheck", "IngressController":
		return ref.Name
	}
	return ref.Path()
}
