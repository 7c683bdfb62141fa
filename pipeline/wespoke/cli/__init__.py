"""The `wespoke` command."""
