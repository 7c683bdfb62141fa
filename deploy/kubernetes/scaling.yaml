# Needs KEDA and the Prometheus Operator.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: wespoke-worker
spec:
  scaleTargetRef: {name: wespoke-worker}
  minReplicaCount: 1
  # No more than broker.partitions: a further worker would have nothing to do.
  maxReplicaCount: 6
  advanced:
    horizontalPodAutoscalerConfig:
      # Each change is a rebalance, after which moved partitions load their state.
      behavior:
        scaleUp:
          stabilizationWindowSeconds: 60
          policies: [{type: Pods, value: 2, periodSeconds: 120}]
        scaleDown:
          stabilizationWindowSeconds: 900
          policies: [{type: Pods, value: 1, periodSeconds: 300}]
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus-operated.monitoring:9090
        # More workers would not help the LLM stage or the index stage, which wait for their servers.
        query: sum(max by (stage, topic, partition) (wespoke_lag_records{stage!~"llm|index"}))
        # Records a worker. Entries in open batches count as lag: five seconds' worth, by default.
        threshold: "5000"
        # No data must hold the number of workers, and not read as no lag.
        ignoreNullValues: "false"
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: wespoke
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: wespoke}
  podMetricsEndpoints:
    - {port: http, path: /metrics, interval: 15s}
