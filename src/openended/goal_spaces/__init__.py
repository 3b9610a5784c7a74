"""Adapters from descriptors, networks and fitted spaces to the `GoalSpace` protocol."""
