"""Pure rules for reading a profile, shared by the pipeline and by clients that import no model."""
