apiVersion: apps/v1
kind: Deployment
metadata:
  name: screenlens-detector
  labels: &own
    app.kubernetes.io/component: detector
spec:
  selector:
    matchLabels: *own
  template:
    metadata:
      labels: *own
    spec:
      containers:
        - name: screenlens
          args:
            - detector
            - --client-ca=/etc/screenlens/tls/ca.crt
          resources:
            requests: {cpu: "2", memory: 1536Mi}
            limits: {cpu: "2", memory: 4Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: screenlens-detector
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/component: detector
  ports:
    - {name: grpc, port: 50051}
