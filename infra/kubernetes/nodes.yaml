# A StatefulSet, since each node needs a volume of its own for its identity, outbox and records.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: trunkline
spec:
  serviceName: trunkline-admin
  podManagementPolicy: Parallel
  # A new node has time to announce its room before the next one drains.
  minReadySeconds: 10
  selector:
    matchLabels: { app: trunkline }
  template:
    metadata:
      labels: { app: trunkline }
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
    spec:
      # Longer than drainTimeoutMs. A pod whose calls can move is gone in seconds.
      terminationGracePeriodSeconds: 3660
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: trunkline }
      containers:
        - name: trunkline
          image: registry.example.com/trunkline:0.1.0
          ports:
            - { name: public, containerPort: 8080 }
            - { name: admin, containerPort: 9090 }
          envFrom:
            - secretRef: { name: trunkline }
          # The CPU limit sets the number of workers. Equal requests give the pod whole cores where the kubelet can.
          resources:
            requests: { cpu: "2", memory: 5Gi }
            limits: { cpu: "2", memory: 5Gi }
          # Not /readyz: a node with a full disk or a damaged database would be killed, with the records in its memory.
          startupProbe:
            httpGet: { path: /healthz, port: admin }
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: { path: /readyz, port: admin }
            periodSeconds: 1
            failureThreshold: 2
          # Patient, since failing it ends the workers too, while a crashed dispatcher is replaced within the pod.
          livenessProbe:
            httpGet: { path: /healthz, port: admin }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
            terminationGracePeriodSeconds: 60
          lifecycle:
            # An idle node exits at once, so the ingress must have stopped sending to it by then.
            preStop:
              exec: { command: [sleep, "5"] }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /var/lib/trunkline }
            - { name: agents, mountPath: /opt/trunkline/agents, readOnly: true }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: agents
          configMap: { name: trunkline-agents }
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 20Gi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: trunkline
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: trunkline }
---
# trunkline_seats_used comes from prometheus-adapter; its rule is in ../monitoring/prometheus-adapter.yaml.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: trunkline
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: StatefulSet, name: trunkline }
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Pods
      pods:
        metric: { name: trunkline_seats_used }
        # At half, either of two nodes has room for the other's calls.
        target: { type: AverageValue, averageValue: 500m }
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 600
      policies:
        - { type: Pods, value: 1, periodSeconds: 120 }
