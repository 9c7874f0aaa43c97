apiVersion: apps/v1
kind: Deployment
metadata:
  name: screenlens-detector
spec:
  template:
    spec:
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: screenlens
          image: screenlens-gpu:0.6.0
          args:
            - detector
            - --client-ca=/etc/screenlens/tls/ca.crt
            - --device=cuda
          env:
            # With a shared volume here, new pods would reuse the built TensorRT engines.
            - {name: SCREENLENS_ENGINES, value: /tmp/engines}
          resources:
            # Images are decoded on the CPU.
            requests: {cpu: "6", memory: 8Gi}
            limits: {cpu: "8", memory: 12Gi, nvidia.com/gpu: 1}
