"""Records, sorted into scenarios and variants, each with its time."""
