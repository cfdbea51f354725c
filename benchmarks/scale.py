"""Time and memory as a study grows."""

from .timing import in_fresh_process, print_table

STUDIES = {
    "the paper's study": "",
    "ten times n": "sample_sizes=[50_000, 100_000, 150_000, 200_000]",
    "a hundred times n": "sample_sizes=[500_000, 1_000_000, 1_500_000, 2_000_000]",
    "ten times the replications": "replications=10_000",
    "a hundred times the replications": "replications=100_000",
    "one sample of n = 10⁸": "sample_sizes=10**8, replications=1",
    "J = 10⁵, 10 replications at each n": "cutoff=100_000, replications=10",
}


def main() -> None:
    measured = ((name, in_fresh_process(f"run_study({arguments})")) for name, arguments in STUDIES.items())
    rows = ([name, f"{elapsed:.2f}", f"{peak:.0f}"] for name, (elapsed, peak) in measured)
    print_table("Scale", ["", "seconds", "peak MB of the process"], rows)
