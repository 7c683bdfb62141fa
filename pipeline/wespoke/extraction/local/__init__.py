"""The default extractor: a small trained tagger, and the rules that turn its tags into claims."""
