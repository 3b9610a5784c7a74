"""Tables of the ATEP paper, computed from POET histories."""
