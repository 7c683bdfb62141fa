"""The first stage: batches entries, then masks, extracts and embeds them."""
