# Snakemake applies this profile by itself, on top of any other: `profiles` in the project's root
# links to this directory's parent.
#
# The records in the results directory decide what is out of date (see rules/records.smk), and that
# directory has its own lock. Snakemake's equivalents are kept per working directory, and need
# --unlock and --rerun-incomplete after a kill.
rerun-triggers: [mtime]
nolock: true
ignore-incomplete: true
