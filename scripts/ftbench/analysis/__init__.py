"""From records to medians, comparisons and verdicts."""
