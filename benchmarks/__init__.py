"""Timings beside peers. `make bench` prints the tables of docs/speed.md."""
