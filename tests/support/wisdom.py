"""Reads FFTW's wisdom."""

import re


def lists_in(path):
    return re.findall(r"^\(fftw-.*?^\)\n", path.read_text(errors="replace"), re.M | re.S)


def plans_in(path):
    """Pairs of a list's first line and one of its plans."""
    lists = [one.splitlines() for one in lists_in(path)]
    return {(lines[0], plan) for lines in lists for plan in lines[1:-1]}
