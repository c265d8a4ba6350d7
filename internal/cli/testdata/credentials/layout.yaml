spec:
  components:
    gitops/argocd/shop/team: {}
    gitops/operator: {}
    widget:
      object: {apiVersion: example.com/v1, kind: Widget, namespace: shop, name: own}
      selectorPath: spec.tokenService.nodes
      tolerationsPath: spec.tokenService.tolerates
