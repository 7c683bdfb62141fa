"""The first stage. An entry passes through `batching`, `admission`, the extractor and `recording`."""
