## A layout for shop.example.com. As it stands it plans to the same steps as no layout. To use a
## setting that is commented out, delete the "# " before it. Then run `oc infra plan -f FILE`.
apiVersion: infranodes.dev/v1alpha1
kind: InfraLayout
metadata:
  name: cluster
spec:
  pools:
  - name: infra
    ## New machines, from a copy of one worker MachineSet in each zone.
    machines:
      # replicas: 3
      # zones: [us-east-1a, us-east-1b, us-east-1c]
      ## Their size, which is now the workers'.
      # instanceType: m6i.xlarge
      # disk: 120Gi
      ## Replace a machine that fails.
      # healthCheck: true

    ## What keeps applications off the nodes.
    # taints:
    # - {key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}

    ## Give the nodes a MachineConfigPool of their own. A node that exists may reboot.
    # machineConfigPool: true
    ## Take the worker role away, which needs that pool too.
    # workerRole: Remove

  ## Taint, NodeSelector (a default node selector for the whole cluster) or None.
  isolation: Taint

  components:
    ## These move unless you say otherwise.
    # registry: {manage: false}
    # monitoring: {manage: false}
    # router: {manage: false}

  ## Workloads that you have judged to support the cluster, and so to be allowed on infra nodes.
  # exemptWorkloads:
  # - {namespace: falcon-system, reason: security agent}

  ## Risks that a plan reported and that you accept: RULE, or RULE:NAME for one object.
  # acceptedRisks: []
