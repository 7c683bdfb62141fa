"""Wire models and topic definitions, and the pure rules for reading them. No I/O."""
