package layout

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/infranodes/oc-infra/api/v1alpha1"
)

// maxRouters is the same limit as in the CRD.
const maxRouters = 1000

func (v *validator) routerReplicas(name string, replicas *intstr.IntOrString) {
	if replicas == nil {
		return
	}
	const rule = "must be a number from 1 to 1000 without quotes, or " + v1alpha1.PerNode
	path := ComponentPath(name).Child("replicas")
	switch component, _, _ := strings.Cut(name, "/"); {
	case component != "router":
		v.invalid(path, replicas.String(), "applies only to routers")
	case replicas.Type == intstr.String && replicas.StrVal != v1alpha1.PerNode:
		v.invalid(path, replicas.StrVal, rule)
	case replicas.Type == intstr.Int && (replicas.IntVal < 1 || replicas.IntVal > maxRouters):
		v.invalid(path, replicas.IntVal, rule)
	}
}
