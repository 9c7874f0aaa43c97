apiVersion: apps/v1
kind: Deployment
metadata:
  name: screenlens-perception
  labels: &own
    app.kubernetes.io/component: perception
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
            - perception
            - --client-ca=/etc/screenlens/tls/ca.crt
          resources:
            requests: {cpu: "1", memory: 768Mi}
            limits: {cpu: "2", memory: 4Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: screenlens-perception
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/component: perception
  ports:
    - {name: grpc, port: 50051}
