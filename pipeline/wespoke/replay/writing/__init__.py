"""Changes a copy: writes episodes into it, and makes its tables agree with the live store's."""
