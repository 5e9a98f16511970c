"""Runs and plots the ftbench comparison."""
