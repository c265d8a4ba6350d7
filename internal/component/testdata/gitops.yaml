apiVersion: pipelines.openshift.io/v1alpha1
kind: GitopsService
metadata: {name: cluster}
spec: {}
---
apiVersion: argoproj.io/v1beta1
kind: ArgoCD
metadata: {namespace: openshift-gitops, name: openshift-gitops}
spec: {}
---
apiVersion: argoproj.io/v1beta1
kind: ArgoCD
metadata: {namespace: team, name: argocd}
spec: {}
---
apiVersion: argoproj.io/v1alpha1
kind: RolloutManager
metadata: {namespace: team, name: rollouts}
spec: {}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {namespace: openshift-gitops-operator, name: gitops}
spec: {name: openshift-gitops-operator, source: redhat-operators, sourceNamespace: openshift-marketplace}
status: {installedCSV: openshift-gitops-operator.v1.18.0}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: openshift-gitops, name: cluster}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {namespace: openshift-gitops, name: openshift-gitops-application-controller}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: team, name: argocd-server}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: team, name: argo-rollouts}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: openshift-gitops-operator
  name: manager
  labels: {olm.owner: openshift-gitops-operator.v1.18.0}
