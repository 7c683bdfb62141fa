"""Holds entries until their batch closes, and puts them in order."""
