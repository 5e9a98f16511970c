"""From a list of runs to records: launchers, the shaped link, sweeps."""
