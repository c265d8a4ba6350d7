package component

const gitopsNamespace = "openshift-gitops"

// The default Argo CD instance takes its placement from the GitopsService. If `runOnInfra` is true, the instance counts as
// pinned to infra nodes. oc-infra does not change that field, because the field adds no toleration and cannot select a pool.
var _ = register(Component{
	Name: "gitops", Title: "OpenShift GitOps", Order: 6,
	Exemption: Exemption{
		Class: ExemptProduct, Labels: []string{"app.kubernetes.io/part-of=argocd"},
		Owners:     []string{"argoproj.io/ArgoCD", "argoproj.io/RolloutManager", "pipelines.openshift.io/GitopsService"},
		Namespaces: []string{gitopsNamespace, "openshift-gitops-operator"},
	},
	namespaces: []string{gitopsNamespace},
	packages:   []string{"openshift-gitops-operator"},
	resources: []configResource{
		{
			name: "service", kind: clusterScoped("pipelines.openshift.io/v1alpha1", "GitopsService", "gitopsservices"),
			defaultObject: "cluster", workloadNamespace: fixed(gitopsNamespace), extraSnapshotPaths: []string{"spec.runOnInfra"},
			fields: []fieldSpec{{
				path: "spec", workloads: named("cluster", "kam", "gitops-plugin").and(argoCD(gitopsNamespace)),
				minVersion: sinceOrUnknown("1.7"),
			}},
			customize: func(o configObject, in *Instance) {
				in.PlacementFields[0].pinnedByOtherField = o.get("spec.runOnInfra") == true
			},
		},
		{
			name: "argocd", kind: namespaced("argoproj.io/v1beta1", "ArgoCD", "argocds"), keepIfPinned: true,
			when: func(o configObject) bool {
				return o.GetNamespace() != gitopsNamespace || o.GetName() != gitopsNamespace
			},
			fields: []fieldSpec{{path: "spec.nodePlacement", workloads: argoCD("NAME")}},
		},
		{
			name: "rollouts", kind: namespaced("argoproj.io/v1alpha1", "RolloutManager", "rolloutmanagers"),
			fields: []fieldSpec{{path: "spec.nodePlacement", workloads: named("argo-rollouts")}},
		},
	},
})

func argoCD(name string) workloadFinder {
	return named(name+"-application-controller", name+"-applicationset-controller", name+"-dex-server",
		name+"-notifications-controller", name+"-redis", name+"-redis-ha-haproxy", name+"-redis-ha-server",
		name+"-repo-server", name+"-server")
}
