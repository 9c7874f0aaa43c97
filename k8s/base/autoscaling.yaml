apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: screenlens-gateway
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: screenlens-gateway}
  minReplicas: 2
  maxReplicas: 6
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: screenlens-detector
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: screenlens-detector}
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: screenlens-perception
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: screenlens-perception}
  minReplicas: 1
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: screenlens-generator
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: screenlens-generator}
  minReplicas: 1
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
