"""Estimates and intervals, of plain numbers."""
