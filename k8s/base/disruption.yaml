apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: screenlens-gateway
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/component: gateway
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: screenlens-detector
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/component: detector
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: screenlens-indexer
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/component: indexer
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: screenlens-perception
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/component: perception
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: screenlens-generator
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/component: generator
