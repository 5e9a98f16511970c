"""Starting other programs, and ending them."""
