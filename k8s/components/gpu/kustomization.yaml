# Gives each detector pod an NVIDIA GPU. The detector does nearly all of the inference.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: detector.yaml
  - path: autoscaling.yaml
