apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: screenlens-indexer
  labels: &own
    app.kubernetes.io/component: indexer
spec:
  serviceName: screenlens-indexer
  # Each replica would have a separate SQLite library. The Milvus component removes this limit.
  replicas: 1
  selector:
    matchLabels: *own
  template:
    metadata:
      labels: *own
    spec:
      containers:
        - name: screenlens
          args:
            - indexer
            - --client-ca=/etc/screenlens/tls/ca.crt
            - --library=/data/library
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {cpu: "2", memory: 4Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 50Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: screenlens-indexer
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/component: indexer
  ports:
    - {name: grpc, port: 50051}
