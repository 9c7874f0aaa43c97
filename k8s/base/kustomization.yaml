apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - gateway.yaml
  - detector.yaml
  - indexer.yaml
  - perception.yaml
  - generator.yaml
  - autoscaling.yaml
  - disruption.yaml
  - network.yaml
patches:
  - path: pod.yaml
    target: {kind: Deployment|StatefulSet}
labels:
  - pairs: {app.kubernetes.io/name: screenlens}
    includeSelectors: true
images:
  - {name: screenlens, newTag: 0.6.0}
