"""What one partition of each stage does with its records, apart from reading and committing them."""
