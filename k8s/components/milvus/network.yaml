apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: screenlens-milvus
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: screenlens, app.kubernetes.io/component: indexer}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 19530}, {port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
