apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: screenlens-indexer
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: screenlens-indexer}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
