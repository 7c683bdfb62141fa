"""Step 7, only if the policy masks them: finds names and addresses."""
