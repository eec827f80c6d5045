"""Turns records into text and pages. Fits nothing."""
