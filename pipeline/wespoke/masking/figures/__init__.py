"""Step 5: reads the numbers and dates of a turn as figures, however they were spoken or typed."""
