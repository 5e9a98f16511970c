"""What the programs measured: its types, its files, and the campaigns that it belongs to."""
