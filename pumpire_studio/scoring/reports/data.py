"""A scoreboard's unrounded figures, as JSON's values and as CSV."""

import csv
import io
from collections.abc import Iterator
from dataclasses import asdict, fields
from typing import Any

from pumpire_studio.core.metrics import Metrics
from pumpire_studio.core.text.figures import METRIC_TITLES
from pumpire_studio.core.text.markup import spreadsheet_text
from pumpire_studio.scoring.diagnosis.records import Bin, Column, FrameFigures, SceneDiagnosis
from pumpire_studio.scoring.diagnosis.verdict import Verdict
from pumpire_studio.scoring.evaluation.paper import CITATION, paper_rows
from pumpire_studio.scoring.evaluation.ranking import contest_of
from pumpire_studio.scoring.evaluation.scoreboard import Scoreboard
from pumpire_studio.scoring.evaluation.standings import SPLITS, Facet, Standings, Summary
from pumpire_studio.scoring.reports.diagnoses import Binning, bins_of
from pumpire_studio.scoring.reports.tables import Breakdown

Values = dict[str, Any]
Line = tuple[Values, Values]
"""The columns before the release's checksum, and those after it."""

_FIGURES = [*METRIC_TITLES, "coverage"]
_NESTED = {"sticker_depths_m", "dataset_k_distances_m", "by_range", "by_length", "frames", "range_trend"}


def as_dict(board: Scoreboard, *, paper: bool = False, metric: str = "re") -> Values:
    """What `score --json` prints. Saved, it can be given to `score` again in place of its runs."""
    document = board.results.model_dump(mode="json")
    splits = board.subsets("split")
    for run in document["runs"]:
        name = run["name"]
        run["ranked_in"] = _contest(board, name)
        for key, standings in (("splits", board), ("derived", board.derived)):
            run[key] = {split: _summary(summaries.get(name)) for split, summaries in standings.splits.items()}
        run["diagnosis"] = {split: _verdict(verdicts.get(name)) for split, verdicts in board.diagnoses.items()}
        for facet in ("environment", "surface"):
            for prefix, standings in (("", board), ("derived_", board.derived)):
                subsets = standings.subsets(facet).items()
                run[f"{prefix}{facet}s"] = {tag: _summary(standings.summary(name, scenes)) for tag, scenes in subsets}
        run["robustness"] = board.robustness(name)
        for variant in ("with_dataset_k", "aligned"):
            run[variant] = {split: board.mean(name, scenes, variant) for split, scenes in splits.items()}
    for key, standings in (("comparisons", board), ("derived_comparisons", board.derived)):
        document[key] = list(map(asdict, standings.comparisons(metric)))
    if paper:
        document["paper"] = {"source": f"Another dataset: {CITATION}", "rows": [row._asdict() for row in paper_rows()]}
    return document | {"seed": board.seed, "warnings": board.warnings}


def as_csv(board: Scoreboard, by: Breakdown) -> str:
    rows = [
        {"run": name, **run.model_dump(include={"input", "task", "intrinsics", "verified"})}
        | {"prior_pixels": run.prior and run.prior.pixels, "prior_views": run.prior and run.prior.views}
        | figures
        | {"release_checksum": board.release.checksum}
        | explanations
        for name, run in board.runs.items()
        for figures, explanations in _lines(board, name, by)
    ]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(rows[0] if rows else ["run", "split", "scene", *Bin.model_fields, "release_checksum"])
    writer.writerows(
        [spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row.values()] for row in rows
    )
    return text.getvalue()


def _contest(board: Scoreboard, name: str) -> str | None:
    return None if board.runs[name].is_sensor else contest_of(board.runs[name])


def _summary(summary: Summary | None) -> Values | None:
    if summary is None:
        return None
    return {"scenes": summary.scenes, **summary.metrics, "rank": summary.rank, "intervals": summary.intervals}


def _verdict(verdict: Verdict | None) -> Values | None:
    if verdict is None:
        return None
    figures = verdict.figures
    bins = {key: [each.model_dump() for each in getattr(figures, key)] for key in ("by_range", "by_length")}
    trend = figures.range_trend and asdict(figures.range_trend)
    return _flat_verdict(verdict) | {"re": figures.re, "faults": verdict.faults, "range_trend": trend} | bins


def _flat_verdict(verdict: Verdict) -> Values:
    figures = verdict.figures
    values = {each.name: getattr(figures, each.name) for each in fields(figures) if each.name not in {*_NESTED, "re"}}
    return values | {
        "range_slope": figures.range_trend and figures.range_trend.slope,
        "re_corrected": verdict.re_corrected,
        "faults": " ".join(verdict.faults),
        "sentence": verdict.sentence,
    }


def _lines(board: Scoreboard, run: str, by: Breakdown) -> Iterator[Line]:
    if by == "frame":
        return _frame_lines(board, run)
    if by == "scene":
        return _scene_lines(board, run)
    if by == "range" or by == "length":
        return _bin_lines(board, run, by)
    return _subset_lines(board, run, by)


def _subset_lines(board: Scoreboard, run: str, facet: Facet) -> Iterator[Line]:
    def columns(standings: Standings, tag: str) -> Values:
        if facet == "split":
            summary = standings.splits[tag].get(run)
        else:
            summary = standings.summary(run, standings.subsets(facet).get(tag, []))
        values = {"scenes": summary and summary.scenes, **_figures(summary.metrics if summary else None)}
        values["rank"] = summary and summary.rank
        for metric in METRIC_TITLES:
            values[f"{metric}_low"], values[f"{metric}_high"] = (summary and summary.intervals[metric]) or (None, None)
        return values

    for tag, scenes in board.subsets(facet).items():
        if scenes:
            explanations = _derived(columns(board.derived, tag)) | _flat_verdict(board.diagnose(run, scenes))
            yield {facet: tag, **columns(board, tag)}, {"ranked_in": _contest(board, run), **explanations}


def _scene_lines(board: Scoreboard, run: str) -> Iterator[Line]:
    names = [name for name in SceneDiagnosis.model_fields if name not in _NESTED]
    for scene, facts in board.scenes.items():
        result = board.runs[run].scenes[scene]
        derived = _derived({"chords": facts.derived_chords, **_figures(result.derived)})
        diagnosis = {name: result.diagnosis and getattr(result.diagnosis, name) for name in names}
        yield {"scene": scene, "split": facts.split, **result.metrics}, derived | diagnosis


def _frame_lines(board: Scoreboard, run: str) -> Iterator[Line]:
    def at(values: Column | None, index: int) -> float | None:
        return values[index] if values else None

    for scene, facts in board.scenes.items():
        diagnosis, stickers = board.runs[run].scenes[scene].diagnosis, {p.name: p.stickers for p in facts.pairs}
        figures, depths = (diagnosis.frames, diagnosis.sticker_depths_m) if diagnosis else (FrameFigures(), {})
        for score in board.frames(run, scene):
            line = {"scene": scene, **score._asdict()}
            explanations = {name: at(values, score.prediction) for name, values in figures}
            for end, sticker in zip(("first", "second"), stickers[score.pair], strict=True):
                explanations[f"{end}_depth_m"] = at(depths.get(sticker), score.prediction)
                explanations[f"{end}_true_depth_m"] = at(facts.sticker_depths_m.get(sticker), score.frame)
            yield line, {"prediction": line.pop("prediction"), **explanations}


def _bin_lines(board: Scoreboard, run: str, binning: Binning) -> Iterator[Line]:
    """Each split's, with no scene, and then each scene's."""
    for split in SPLITS:
        if verdict := board.diagnoses[split].get(run):
            for each in bins_of(verdict.figures, binning):
                yield {"split": split, "scene": None, **each.model_dump()}, {}
    for scene, facts in board.scenes.items():
        if diagnosis := board.runs[run].scenes[scene].diagnosis:
            for each in bins_of(diagnosis, binning):
                yield {"split": facts.split, "scene": scene, **each.model_dump()}, {}


def _figures(metrics: Metrics | None) -> Values:
    return {name: metrics and metrics[name] for name in _FIGURES}


def _derived(values: Values) -> Values:
    return {f"derived_{name}": value for name, value in values.items()}
