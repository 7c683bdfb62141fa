"""Step 3: finds the phrases that say what a value is, such as "sort code" and "order"."""
