"""What operators change: agents' switches, edits, links and erasures, and the audit log of them."""
