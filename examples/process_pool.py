"""Running the rollouts on a pool of processes. See docs/ask-tell.md."""

from concurrent.futures import ProcessPoolExecutor

import openended

# Worker processes import this file, so they must skip the exploration.
if __name__ == "__main__":
    with ProcessPoolExecutor(2) as executor:
        history = openended.explore("frontier", scale="smoke", batch_size=16, executor=executor)
    print(len(history), "rollouts")
