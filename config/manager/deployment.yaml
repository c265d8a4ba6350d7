apiVersion: v1
kind: ServiceAccount
metadata:
  name: oc-infra
  namespace: oc-infra
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: oc-infra
  namespace: oc-infra
  labels:
    app.kubernetes.io/name: oc-infra
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: oc-infra
  template:
    metadata:
      labels:
        app.kubernetes.io/name: oc-infra
      annotations:
        openshift.io/required-scc: restricted-v2
    spec:
      serviceAccountName: oc-infra
      # The operator runs on any worker, because it must run before an infra node exists and while one is broken.
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: operator
        image: oc-infra
        imagePullPolicy: IfNotPresent
        args:
        - operator
        - --leader-elect
        - --health-probe-bind-address=:8081
        - --metrics-bind-address=:8443
        - --metrics-cert-path=/etc/metrics-tls
        ports:
        - name: metrics
          containerPort: 8443
        - name: probes
          containerPort: 8081
        livenessProbe:
          httpGet:
            path: /healthz
            port: probes
          periodSeconds: 20
          timeoutSeconds: 5
        readinessProbe:
          httpGet:
            path: /readyz
            port: probes
          timeoutSeconds: 5
        # There is no limit, because memory use grows with the number of pods in the cluster.
        resources:
          requests:
            cpu: 10m
            memory: 200Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop: [ALL]
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - name: metrics-tls
          mountPath: /etc/metrics-tls
          readOnly: true
      # There is no emptyDir volume. With one, a plan that evicts this pod would be blocked by the risk of data loss.
      volumes:
      - name: metrics-tls
        secret:
          secretName: oc-infra-metrics-tls
