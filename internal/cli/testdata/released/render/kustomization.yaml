# Written by oc infra render; do not edit. v1:a7b713f641baeb56
# Infra nodes, and the placement of components on them. Argo CD needs the settings in argocd/ first.
# Nodes and evictions cannot go through Git: "oc infra render" prints the commands for them.
# To change or add anything, use this directory as the base of an overlay.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- 010_dns_default.yaml
- 030_machineset_openshift-machine-api_shop-7kq2m-infra-us-east-1a.yaml
- 030_machineset_openshift-machine-api_shop-7kq2m-infra-us-east-1b.yaml
- 030_machineset_openshift-machine-api_shop-7kq2m-infra-us-east-1c.yaml
- 103_config_cluster.yaml
- 103_imagepruner_cluster.yaml
- 104_configmap_openshift-monitoring_cluster-monitoring-config.yaml
- 104_configmap_openshift-user-workload-monitoring_user-workload-monitoring-config.yaml
- 310_ingresscontroller_openshift-ingress-operator_default.yaml
