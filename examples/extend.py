"""Continuing a finished exploration to a larger budget. See docs/reruns.md."""

import openended

if __name__ == "__main__":
    openended.explore("frontier", scale="smoke", runs=100, out="extended.h5")
    history = openended.explore("frontier", scale="smoke", runs=150, out="extended.h5", extend=True)
    at_once = openended.explore("frontier", scale="smoke", runs=150)
    print("equal to one longer exploration:", (history.patterns == at_once.patterns).all())
