"""Long-term memory of callers for contact-centre agents."""
