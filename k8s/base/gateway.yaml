apiVersion: apps/v1
kind: Deployment
metadata:
  name: screenlens-gateway
  labels: &own
    app.kubernetes.io/component: gateway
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
            - gateway
            - --http-port=50080
            - --api-keys=/etc/screenlens/keys/keys.txt
            - --detector=screenlens-detector:50051
            - --indexer=screenlens-indexer:50051
            - --perception=screenlens-perception:50051
            - --generator=screenlens-generator:50051
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {cpu: "2", memory: 2Gi}
          ports:
            - {name: https, containerPort: 50080}
          env:
            - {name: SCREENLENS_TLS_CA, value: /etc/screenlens/tls/ca.crt}
            - {name: SCREENLENS_TLS_CERT, value: /etc/screenlens/tls/tls.crt}
            - {name: SCREENLENS_TLS_KEY, value: /etc/screenlens/tls/tls.key}
          volumeMounts:
            - {name: keys, mountPath: /etc/screenlens/keys, readOnly: true}
      volumes:
        - name: keys
          secret: {secretName: screenlens-keys, defaultMode: 0440}
---
apiVersion: v1
kind: Service
metadata:
  name: screenlens-gateway
spec:
  selector:
    app.kubernetes.io/component: gateway
  ports:
    - {name: grpc, port: 50051}
    - {name: https, port: 50080}
