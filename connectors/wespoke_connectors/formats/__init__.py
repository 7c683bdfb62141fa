"""Pure decoders from what contact centres emit to entries."""
