# Kafka, Qdrant and the Secret named wespoke are yours to provide. See docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: wespoke
resources: [worker.yaml, api.yaml, scaling.yaml]
images:
  - {name: wespoke, newName: registry.example.com/wespoke, newTag: 0.1.0}
configMapGenerator:
  - name: wespoke
    literals:
      - WESPOKE_KAFKA=kafka-bootstrap.kafka:9092
      - WESPOKE_BROKER_PARTITIONS=6
      - WESPOKE_QDRANT_URL=http://qdrant.qdrant:6333
