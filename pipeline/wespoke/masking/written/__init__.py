"""Step 2: finds the secrets that are known by how they are written."""
