"""The HTTP API. It only wires requests to the policy in `access` and the changes in `control`."""
