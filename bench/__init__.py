"""Parka's benchmark: the trips workload, timed against yardsticks and peers in one run."""
