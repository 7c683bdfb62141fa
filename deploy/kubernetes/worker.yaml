# It names no replicas, since scaling.yaml sets them.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: wespoke-worker
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: wespoke, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: wespoke, app.kubernetes.io/component: worker}
    spec:
      automountServiceAccountToken: false
      # A service's variables would begin with WESPOKE_, and WESPOKE_API_PORT would be read as a setting.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: wespoke
          args: [worker]
          envFrom:
            - configMapRef: {name: wespoke}
            - secretRef: {name: wespoke}
          ports:
            - {name: http, containerPort: 9464}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1500m", memory: 1Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      # Kafka is the record. A new pod loads what it needs from there.
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
