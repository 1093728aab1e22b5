"""Benchmarks, comparisons and the archive.

grid, planning, cells         what a grid is, and how each cell stands
scheduler, executors, worker  running its cells, here or on Slurm
benchmarks, judge, scores     one adapter per benchmark, and scoring
paired, comparison, sources   comparing arms
archive, payoffs              what finished runs say about routes
"""
