package replay

import corev1 "k8s.io/api/core/v1"

// defaultTolerationSeconds is what a real API server gives a pod that has no toleration for a failed node.
const defaultTolerationSeconds int64 = 300

// SetDefaultTolerationSeconds changes the tolerations that the dumped cluster's API server added to each pod. A pod
// that chose another duration keeps it.
func SetDefaultTolerationSeconds(objects []*Object, seconds int64) {
	for _, o := range objects {
		if o.GetKind() != "Pod" {
			continue
		}
		tolerations, _ := podSpec(o)["tolerations"].([]any)
		for _, toleration := range tolerations {
			fields, _ := toleration.(map[string]any)
			forFailedNode := fields["key"] == corev1.TaintNodeUnreachable || fields["key"] == corev1.TaintNodeNotReady
			if forFailedNode && fields["tolerationSeconds"] == defaultTolerationSeconds {
				fields["tolerationSeconds"] = seconds
			}
		}
	}
}
