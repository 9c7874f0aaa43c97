apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: screenlens
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: screenlens}
  podMetricsEndpoints:
    - port: metrics
      relabelings:
        - {sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component], targetLabel: component}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: screenlens-metrics
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: screenlens}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
      ports: [{port: 9090}]
