"""All the checks on an output folder."""

from pathlib import Path
from typing import Any

from trigamma import layout, retests
from trigamma.audit.budgets import check_budgets
from trigamma.audit.chain import Chain
from trigamma.audit.findings import Findings
from trigamma.audit.folder import Folder
from trigamma.audit.replay import Replay
from trigamma.audit.samples import check_samples
from trigamma.audit.scores import check_scores
from trigamma.audit.settings import check_settings
from trigamma.audit.sources import Sources
from trigamma.digests import installed_version
from trigamma.errors import InputError
from trigamma.evaluation import Evaluation
from trigamma.report.settings import Thresholds
from trigamma.report.verdict import judge, passed
from trigamma.scoring.summary import Summary


def verify(
    path: Path,
    sources: Sources | None = None,
    digest: str | None = None,
    replay: bool = True,
    device: str = "auto",
) -> tuple[Findings, str | None]:
    """What was found, and the folder's evidence digest. Nothing in the folder is written to."""
    top, findings, sources = Folder.open(path), Findings(), sources or Sources()
    index = top.path(layout.REPORT_INDEX)
    if top.root.match(layout.HARDENED.format(name="*")) and not index.exists():
        raise InputError(
            f"{path} is a hardened model's; verify {top.root.parents[1]}, which holds it"
        )
    chain = Chain(top.root, findings)
    evidence = chain.digests[top.path(layout.SCORES)]
    if digest and digest.lower() != evidence:
        findings.fault(layout.SCORES, f"its digest is {evidence}, not the one given")
    findings.counts["files"] = len(chain.digests)
    if any(not found and file.parent != index.parent for file, found in chain.digests.items()):
        findings.gap("With files missing, nothing but the digests was checked.")
        return findings, evidence
    with findings.reading(layout.SCORES):
        _note_version(top, findings)
        try:
            config = sources.evaluation(top)
        except InputError as error:
            findings.gap(f"Nothing but the digests was checked: {error}")
        else:
            _check(top, config, sources, findings, device if replay else None)
    if record := chain.records.get(index):
        with findings.reading(layout.REPORT_INDEX):
            _check_report(top, record, findings)
    return findings, evidence


def _note_version(folder: Folder, findings: Findings) -> None:
    made_by, this = folder.record["machine"]["trigamma"], installed_version("trigamma")
    if made_by != this:
        findings.note(f"The results are from trigamma {made_by}, and this is {this}.")
    elif not folder.same_code:
        findings.note(f"The results are from another build of trigamma {this}.")


def _check(
    folder: Folder, config: Evaluation, sources: Sources, findings: Findings, device: str | None
) -> None:
    for check in (check_settings, check_samples, check_budgets, check_scores):
        with findings.reading(folder.place(layout.SCORES)):
            check(folder, config, findings)
    if device:
        Replay(folder, config, sources, findings, device).run()
    # A hardened model is held to the settings that follow from these, not to those it stores.
    for name, remedy in retests.remedies(config).items():
        inner = Folder(folder.path(layout.HARDENED, name=name), folder.top)
        _check(inner, retests.retest(config, remedy), sources, findings, device)


def _check_report(folder: Folder, record: dict[str, Any], findings: Findings) -> None:
    """No other table records this one's digest, so its content is checked instead."""
    listed = {f"report/{name}" for name in folder.table(layout.REPORT_INDEX)["file"]}
    if listed | {layout.SCORES, layout.SUMMARY} != record["files"].keys():
        findings.fault(layout.REPORT_INDEX, "does not list the files that its record does")
    thresholds = Thresholds.model_validate(record["stamp"]["settings"]["thresholds"])
    verdict = passed(judge(thresholds, Summary.model_validate(folder.summary)))
    if record["facts"]["passed"] != verdict:
        findings.fault(layout.REPORT_INDEX, "its verdict does not follow from the scores")
