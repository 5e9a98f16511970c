"""From medians and verdicts to a page, figures and tables."""
