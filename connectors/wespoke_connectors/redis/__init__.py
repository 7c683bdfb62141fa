"""The optional copy of profiles and live sessions in Redis."""
