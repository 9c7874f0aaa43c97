# Stores the library in a Milvus server that you run, so indexers are stateless and can scale out.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - autoscaling.yaml
  - network.yaml
patches:
  - path: indexer.yaml
