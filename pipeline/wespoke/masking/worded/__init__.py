"""Step 4: finds the secrets that can be made of any words: passwords and security answers."""
