"""The actions of `review`: each reads its words, calls the curation API and words the result."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, make_dataclass
from math import inf
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from scenewright.core.errors import InputError
from scenewright.core.graph.rules import PairRules
from scenewright.core.graph.sequences import Role, Sequence
from scenewright.core.progress import Reporter
from scenewright.core.project.merging import settle
from scenewright.core.project.project import Status
from scenewright.core.stages.curated_export import export_cautions, export_curation
from scenewright.core.stages.decision_lists import apply_list
from scenewright.core.stages.reconcile import contradictions, describe_conflict, is_log, merge_decisions
from scenewright.core.stages.review import Curation, Verdict, has_only_imported_poses, signed

Value = TypeVar("Value")
Outcome = tuple[list[str], dict[str, Any]]
"""Lines for people, and fields for `--json`."""


@dataclass(frozen=True)
class Request:
    curation: Curation
    action: str
    words: list[str]
    note: str
    limit: int
    prefer: str | None

    def sequences(self, globs: list[str]) -> list[Sequence]:
        photos = (photo for glob in globs for photo in self.curation.matching([glob]))
        return list(dict.fromkeys(map(self.curation.labels.sequence_of, photos)))


def is_well_formed(action: str, words: list[str]) -> bool:
    return action in _ACTIONS and _ACTIONS[action][1] <= len(words) <= _ACTIONS[action][2]


def opened_for(action: str, project: Path, reporter: Reporter) -> Curation:
    """Imported matches are searched for look-alikes the first time that their suspects are asked for."""
    curation = Curation.open(project)
    if action != "suspects" or curation.checked or not curation.folder:
        return curation
    from scenewright.core.stages.calibrate import calibrate
    from scenewright.core.stages.checking import check_imported

    check = check_imported if has_only_imported_poses(curation.project) else calibrate
    check(project, reporter=reporter)
    return Curation.open(project)


def perform(request: Request) -> Any:
    action = _ACTIONS[request.action][0]
    curation, before = request.curation, len(request.curation.decisions.history)
    lines, fields = action(request) or ([], {})
    edits = [edit.label for edit in curation.decisions.history[before:]]
    stale = curation.project.calibration_status() is Status.STALE
    warnings = [*contradictions(curation), *curation.figures().breaks]
    lines = [*edits, *lines, *(f"Warning: {warning}" for warning in warnings)]
    lines += ["The calibration is out of date; `scenewright calibrate` applies the decisions."] * stale
    if edits and not stale and has_only_imported_poses(curation.project):
        lines.append("The poses are the imported ones; `scenewright calibrate --redo` solves them with the decisions.")
    fields |= {"edits": edits, "warnings": warnings, "stale": stale}
    return make_dataclass("Reviewed", list(fields), namespace={"__str__": lambda _: "\n".join(lines)})(**fields)


def _parsed(kind: type[Value], text: object) -> Value:
    try:
        return TypeAdapter(kind).validate_python(text)
    except ValidationError as error:
        raise InputError(f"{error.errors()[0]['input']}: {error.errors()[0]['msg']}") from None


def _suspects(request: Request) -> Outcome:
    curation, lines = request.curation, []
    suspects = curation.suspects(request.limit)
    for each in suspects:
        lines.append(
            f"{each.claim}. {' and '.join(each.photos)}: {each.pairs:,} pairs, "
            f"suspicion {each.suspicion:.2f}, {each.state}"
        )
        lines += (f"     {text}" for text in (*each.evidence, each.consequence))
    if not curation.checked:
        redo = " --redo" * has_only_imported_poses(curation.project)
        lines.append(f"There are no matches to check yet; `scenewright calibrate{redo}` makes and checks them.")
    elif not suspects:
        lines.append("No pair looks like a doppelganger.")
    elif len(suspects) < len(curation.review.claims):
        lines.append(f"{len(suspects)} of {len(curation.review.claims):,} suspects shown.")
    return lines, {"suspects": suspects, "claims": len(curation.review.claims)}


def _judge(request: Request) -> None:
    curation, words = request.curation, request.words
    verdict = None if request.action == "withdraw" else Verdict(request.action)
    if all(word.isdecimal() and not word.startswith("0") for word in words):
        curation.judge_claims([int(word) - 1 for word in words], verdict, request.note)
    elif len(words) == 2:
        curation.judge_pairs([(curation.photo_named(words[0]), curation.photo_named(words[1]))], verdict, request.note)
    else:
        raise InputError(f"{request.action}: takes claim numbers, from 1, or the names of two photos")


def _exclude(request: Request) -> None:
    request.curation.exclude(request.curation.matching(request.words), request.action == "exclude", request.note)


def _explain(request: Request) -> Outcome:
    pair = request.curation.explain(*map(request.curation.photo_named, request.words))
    lines = [f"{' and '.join(pair.photos)}: {pair.state}, {pair.inliers:,} inliers", pair.rule, *pair.evidence]
    return lines + [f"Verdict: {pair.verdict}"] * bool(pair.verdict), asdict(pair)


def _sequences(request: Request) -> Outcome:
    curation, labels, figures = request.curation, request.curation.labels, request.curation.figures()
    lines, listed = [], []
    for each in labels.sequences:
        first, order = curation.name_of(each.photos[0]), "ordered" if each.ordered else "unordered"
        role = each.role or (f"looks {each.proposed_role}" if each.proposed_role else "no role")
        lines.append(f"{each.name}: {len(each.photos):,} photos from {first}, {order}, {role}")
        listed.append(vars(each) | {"photos": len(each.photos), "first": first})
    buckets = {name: int(labels.in_bucket(name).sum()) for name in labels.buckets}
    lines.append("Buckets: " + ", ".join(f"{name} {count:,}" for name, count in buckets.items()))
    lines.append(
        f"The rules allow {figures.allowed:,} of {figures.possible:,} pairs. Connected parts: {figures.parts:,}."
    )
    return lines, {"sequences": listed, "buckets": buckets, "allowed_pairs": figures.allowed, "parts": figures.parts}


def _role(request: Request) -> None:
    name, *globs = request.words
    role = None if name.lower() == "none" else _parsed(Role, name.lower())
    request.curation.labels.set_role(request.sequences(globs), role, request.note)


def _order(request: Request) -> None:
    request.curation.labels.set_ordered(request.sequences(request.words), request.action == "ordered", request.note)


def _split(request: Request) -> None:
    request.curation.labels.split(request.curation.photo_named(request.words[0]), request.note)


def _join(request: Request) -> None:
    request.curation.labels.join(request.sequences(request.words), request.note)


def _bucket(request: Request) -> None:
    names, *globs = request.words
    buckets = [] if names.lower() == "none" else names.replace(",", "+").split("+")
    request.curation.labels.set_buckets(request.curation.matching(globs), buckets, request.note)


def _suggest(request: Request) -> Outcome:
    curation, found = request.curation, request.curation.suggestions()
    if request.words:
        if not 0 <= (least := _parsed(float, request.words[0])) <= 1:
            raise InputError(f"{request.words[0]}: a confidence is from 0 to 1")
        accepted = curation.accept_suggestions(found, least)
        return [f"Accepted {accepted:,} of {len(found.photos):,} suggestions."], {"accepted": accepted}
    listed: list[dict[str, Any]] = [
        {
            "photo": curation.name_of(found.photos[row]),
            "buckets": found.buckets[row],
            "confidence": found.confidence[row],
        }
        for row in found.confidence.argsort()
    ]
    lines = [
        f"{each['photo']}: {'+'.join(each['buckets'])} ({each['confidence']:.0%})" for each in listed[: request.limit]
    ]
    heading = (
        f"{len(listed):,} suggestions, the least sure first:" if listed else "Nothing to suggest; label a few photos."
    )
    return [heading, *lines], {"suggestions": listed}


def _rules(request: Request) -> Outcome:
    labels = request.curation.labels
    given = {name.replace("-", "_"): value for name, _, value in (word.partition("=") for word in request.words)}
    if unknown := given.keys() - asdict(labels.rules).keys():
        raise InputError(f"{min(unknown)}: no such rule; there are {', '.join(asdict(labels.rules))}")
    if given:
        labels.set_rules(_parsed(PairRules, asdict(labels.rules) | given), request.note)
    return [f"{name}={str(value).lower()}" for name, value in asdict(labels.rules).items()], {"rules": labels.rules}


def _undo(request: Request) -> Outcome:
    decisions = request.curation.decisions
    edit = decisions.undo() if request.action == "undo" else decisions.redo()
    return [] if edit else [f"Nothing to {request.action}."], {}


def _history(request: Request) -> Outcome:
    edits = request.curation.decisions.history[-request.limit :]
    listed = [{name: getattr(edit, name) for name in ("label", "author", "time", "note")} for edit in edits]
    return [f"{edit.label}, by {signed(edit)}" for edit in edits] or ["No decisions yet."], {"history": listed}


def _apply(request: Request) -> Outcome:
    path = Path(request.words[0])
    if is_log(path):
        return _merge(request)
    applied = apply_list(request.curation, path, request.note)
    return [f"Applied {applied:,} decisions."], {"applied": applied}


def _merge(request: Request) -> Outcome:
    merged = merge_decisions(request.curation, Path(request.words[0]))
    conflicts = [str(describe_conflict(request.curation, conflict)) for conflict in merged.conflicts]
    lines = [f"Adopted {merged.adopted:,} decisions.", *(f"Conflict: {conflict}" for conflict in conflicts)]
    if request.prefer:
        settle(request.curation.decisions, merged.conflicts, request.prefer == "theirs")
    elif conflicts:
        lines.append("Yours stand for now. Merge again with --prefer mine or --prefer theirs to settle these.")
    return lines + merged.warnings, vars(merged) | {"conflicts": conflicts}


def _export(request: Request) -> Outcome:
    files = export_curation(request.curation, Path(request.words[0])).files
    cautions = export_cautions(request.curation)
    return [*(f"Wrote {file}" for file in files), *cautions], {"files": files, "cautions": cautions}


_ACTIONS: dict[str, tuple[Callable[[Request], Outcome | None], int, float]] = {  # with the fewest and most words
    "suspects": (_suspects, 0, 0),
    "accept": (_judge, 1, inf),
    "reject": (_judge, 1, inf),
    "withdraw": (_judge, 1, inf),
    "exclude": (_exclude, 1, inf),
    "include": (_exclude, 1, inf),
    "explain": (_explain, 2, 2),
    "sequences": (_sequences, 0, 0),
    "role": (_role, 2, inf),
    "ordered": (_order, 1, inf),
    "unordered": (_order, 1, inf),
    "split": (_split, 1, 1),
    "join": (_join, 1, inf),
    "bucket": (_bucket, 2, inf),
    "suggest": (_suggest, 0, 1),
    "rules": (_rules, 0, inf),
    "undo": (_undo, 0, 0),
    "redo": (_undo, 0, 0),
    "history": (_history, 0, 0),
    "apply": (_apply, 1, 1),
    "merge": (_merge, 1, 1),
    "export": (_export, 1, 1),
}
