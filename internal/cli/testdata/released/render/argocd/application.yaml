# Written by oc infra render; do not edit. v1:a6a59b28b9be7303
# Merge this into the Application that syncs the directory above. Without it, Argo CD undoes boot image updates and
# autoscaling, and a fragment may remove what "oc apply" once wrote to its object.
spec:
  ignoreDifferences:
  - group: machine.openshift.io
    jqPathExpressions:
    - .spec.template.spec.providerSpec.value.ami
    kind: MachineSet
    name: shop-7kq2m-infra-us-east-1a
    namespace: openshift-machine-api
  - group: machine.openshift.io
    jqPathExpressions:
    - .spec.template.spec.providerSpec.value.ami
    kind: MachineSet
    name: shop-7kq2m-infra-us-east-1b
    namespace: openshift-machine-api
  - group: machine.openshift.io
    jqPathExpressions:
    - .spec.template.spec.providerSpec.value.ami
    kind: MachineSet
    name: shop-7kq2m-infra-us-east-1c
    namespace: openshift-machine-api
  syncPolicy:
    syncOptions:
    - ServerSideApply=true
    - ClientSideApplyMigration=false
    - RespectIgnoreDifferences=true
