# Default deny: all ingress and egress is blocked unless another policy allows it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: screenlens-closed
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: screenlens}
  policyTypes: [Ingress, Egress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: screenlens-gateway
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: screenlens, app.kubernetes.io/component: gateway}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 50051}, {port: 50080}]
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: screenlens}
      ports: [{port: 50051}]
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: screenlens-inner
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: screenlens}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: screenlens, app.kubernetes.io/component: gateway}
      ports: [{port: 50051}]
