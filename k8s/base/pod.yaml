# The pod settings common to all services. Each service's file adds its arguments and resources.
apiVersion: apps/v1
kind: any
metadata:
  name: any
spec:
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: screenlens
          image: screenlens
          command:
            - screenlens
            - serve
            - --host=0.0.0.0
            - --port=50051
            - --health-port=50050
            - --metrics-port=9090
            - --tls-cert=/etc/screenlens/tls/tls.crt
            - --tls-key=/etc/screenlens/tls/tls.key
            - --log-format=json
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: health, containerPort: 50050}
            - {name: metrics, containerPort: 9090}
          # Long enough to load a large library, or to build TensorRT engines.
          startupProbe: {grpc: {port: 50050}, periodSeconds: 2, failureThreshold: 900}
          readinessProbe: {grpc: {port: 50050}, periodSeconds: 5, timeoutSeconds: 5}
          livenessProbe: {grpc: {port: 50050}, periodSeconds: 20, timeoutSeconds: 10}
          lifecycle:
            # Lets clients see the endpoint removed before the server refuses requests.
            preStop:
              sleep: {seconds: 10}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tls, mountPath: /etc/screenlens/tls, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tls
          secret: {secretName: screenlens-tls, defaultMode: 0440}
        - name: tmp
          emptyDir: {sizeLimit: 2Gi}
