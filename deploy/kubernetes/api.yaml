apiVersion: apps/v1
kind: Deployment
metadata:
  name: wespoke-api
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: wespoke, app.kubernetes.io/component: api}
  template:
    metadata:
      labels: {app.kubernetes.io/name: wespoke, app.kubernetes.io/component: api}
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
        - name: api
          image: wespoke
          args: [serve]
          envFrom:
            - configMapRef: {name: wespoke}
            - secretRef: {name: wespoke}
          ports:
            - {name: http, containerPort: 8000}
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
            requests: {cpu: "1", memory: 1Gi}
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
---
apiVersion: v1
kind: Service
metadata:
  name: wespoke-api
spec:
  selector: {app.kubernetes.io/name: wespoke, app.kubernetes.io/component: api}
  ports:
    - {name: http, port: 8000, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: wespoke-api
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: wespoke, app.kubernetes.io/component: api}
