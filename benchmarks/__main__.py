"""Run the benchmarks: ``python -m benchmarks [TOPIC ...]``, or ``make bench ARGS=TOPIC``."""

import subprocess
import sys

TOPICS = (
    "lenia",
    "measures",
    "training",
    "precision",
    "holmes",
    "exploration",
    "walker",
    "neat",
    "latency",
    "app",
)

failed_topics = []
for topic in sys.argv[1:] or TOPICS:
    print(f"\n== {topic}", flush=True)
    # A process each, so that one topic's thread pools and memory cannot slow the next.
    if subprocess.run([sys.executable, "-m", f"benchmarks.{topic}"], check=False).returncode:
        failed_topics.append(topic)
if failed_topics:
    sys.exit(f"These benchmarks failed: {', '.join(failed_topics)}")
