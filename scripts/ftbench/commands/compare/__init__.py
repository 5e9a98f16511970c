"""compare: what do one-sided communication and overlap gain here?"""
