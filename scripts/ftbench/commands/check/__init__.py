"""check: is anything slower than in a stored campaign, and why?"""
