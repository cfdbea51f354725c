"""The `replicate` and `extensions` commands: parameters in, a run folder out."""

from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from ..exhibits.tables import formatted
from ..files.data_files import read_columns
from ..simulation.published import LEAST_REPLICATIONS, compare_with_published
from ..simulation.study import Study, run_study
from . import contents
from .extension_parameters import ExtensionParameters
from .notebooks import execute_all
from .parameters import Parameters, Settings
from .report import write_report
from .run_folder import RunFolder, default_folder


def replicate(parameters: Parameters, out: Path | None) -> bool:
    """Run the study and the five notebooks. False if a published value is not matched."""
    changes = parameters.changes()
    label = " ".join(
        f"{name} {value}" for name, value in changes.items() if "/" not in str(value) and name != "scripts"
    )
    path = out or (default_folder(label or "own", parameters.identity()) if changes else default_folder("paper", None))
    folder = RunFolder(path, parameters.identity())
    with folder.claimed():
        sizes = ", ".join(f"{n:,}" for n in parameters.sample_sizes)
        print(f"Simulating {parameters.replications:,} replications at n = {sizes}", flush=True)
        # The study runs here, where it can show progress. Notebook 05 then finds it in the checkpoint.
        checkpoint = folder.work / "study.sqlite"
        with folder.timing("study"):
            study = run_study(**parameters.study_arguments(), checkpoint=checkpoint)
        _run_notebooks(contents.notebooks("replication"), parameters, folder, checkpoint=str(checkpoint))
        passed, verdict, table = _verdict(study)
        write_report(folder.staging, verdict, table.to_html(index=False), parameters.to_yaml(), passed)
    print(f"\n{table.to_string(index=False)}\n\n{verdict}")
    folder.announce("report.html")
    return passed is not False


def extensions(parameters: ExtensionParameters, only: list[str], out: Path | None) -> None:
    """Run the extension notebooks that `only` names, or all of them."""
    everything = contents.notebooks("extensions")
    chosen = contents.chosen(everything, only)
    names = [path.stem for path in chosen]
    if "06_rules_and_kernels" in names and find_spec("kde_diffusion") is None:
        raise ValueError("Notebook 06 races kde-diffusion. Install it (pip install kde-diffusion), or use --only.")
    if "07_your_data" in names:  # so that a wrong column is refused before any kernel starts
        read_columns(parameters.data_file, [name for name in (parameters.column, parameters.weights) if name])
    identity = parameters.identity() | {"notebooks": names}
    is_default = chosen == everything and not parameters.changes()
    folder = RunFolder(out or default_folder("extensions", None if is_default else identity), identity)
    with folder.claimed():
        _run_notebooks(chosen, parameters, folder)
        verdict = "These notebooks are our extensions. They go beyond the paper, which has no values to match."
        write_report(folder.staging, verdict, "", parameters.to_yaml(), None)
    folder.announce("report.html")


def _run_notebooks(notebooks: list[Path], parameters: Settings, folder: RunFolder, **plumbing: str) -> None:
    (folder.staging / "parameters.yaml").write_text(parameters.to_yaml(), encoding="utf-8")
    print("Running the notebooks", flush=True)
    values = asdict(parameters) | {"out": str(folder.staging), **plumbing}
    for done, name in enumerate(execute_all(notebooks, values, folder), 1):
        print(f"  [{done}/{len(notebooks)}] {name} ({folder.seconds[name]:.1f} s)", flush=True)


def _verdict(study: Study) -> tuple[bool | None, str, pd.DataFrame]:
    comparison = compare_with_published(study)
    summary = formatted(study.summary()[["rule", "n", "cutoff", "mise", "se", "q05", "q95"]], digits=4)
    if comparison.empty:
        few = study.design.replications < LEAST_REPLICATIONS
        reason = (
            f"Fewer than {LEAST_REPLICATIONS} replications cannot be judged"
            if few
            else "This design is not the paper's"
        )
        return None, f"{reason}, so no published value is compared.", summary
    matched = int((comparison.verdict == "replicated").sum())
    verdict = f"{matched} of {len(comparison)} published values are matched within Monte Carlo error."
    table = formatted(comparison, digits=4)
    if len(summary) > len(comparison):
        table = summary.merge(table[["rule", "n", "cutoff", "published", "verdict"]], how="left").fillna("")
    return matched == len(comparison), verdict, table
