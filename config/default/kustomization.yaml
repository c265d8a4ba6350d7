apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../crd
- ../manager
- ../rbac
- ../prometheus
# The default is the cluster's own registry.
images:
- name: oc-infra
  newName: image-registry.openshift-image-registry.svc:5000/oc-infra/oc-infra
  newTag: latest
