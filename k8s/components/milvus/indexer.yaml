apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: screenlens-indexer
spec:
  replicas: null
  volumeClaimTemplates: null
  podManagementPolicy: Parallel
  template:
    spec:
      containers:
        - name: screenlens
          args:
            - indexer
            - --client-ca=/etc/screenlens/tls/ca.crt
            - --library=$(LIBRARY)
          env:
            - name: LIBRARY
              valueFrom:
                secretKeyRef: {name: screenlens-milvus, key: library}
            - name: SCREENLENS_MILVUS_TOKEN
              valueFrom:
                secretKeyRef: {name: screenlens-milvus, key: token, optional: true}
          volumeMounts:
            - {mountPath: /data, $patch: delete}
