"""The figures of the HOLMES paper (Etcheverry, Moulin-Frier and Oudeyer 2020)."""
