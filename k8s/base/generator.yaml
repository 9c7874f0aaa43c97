apiVersion: apps/v1
kind: Deployment
metadata:
  name: screenlens-generator
  labels: &own
    app.kubernetes.io/component: generator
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
            - generator
            - --client-ca=/etc/screenlens/tls/ca.crt
          resources:
            requests: {cpu: "1", memory: 768Mi}
            limits: {cpu: "2", memory: 4Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: screenlens-generator
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/component: generator
  ports:
    - {name: grpc, port: 50051}
