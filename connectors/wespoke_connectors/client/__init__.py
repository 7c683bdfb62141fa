"""What an agent's own process uses. Nothing here imports a model or the pipeline."""
