"""The figures and videos of the ATEP paper."""
