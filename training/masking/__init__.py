"""Trains the spotter, the small network that masking uses: python -m training.masking.train"""
