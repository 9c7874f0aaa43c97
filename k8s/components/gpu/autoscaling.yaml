apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: screenlens-detector
spec:
  minReplicas: 1
  maxReplicas: 4
