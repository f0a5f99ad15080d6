"""The decision log, merging, typed lists and the `review` command."""

import json
import random
import shutil
import subprocess
import sys
import time

import pytest
import typer
from typer.testing import CliRunner

from scenewright.app.commands.review import review
from scenewright.core.errors import InputError
from scenewright.core.project.curation_topics import SCORES, VERDICTS
from scenewright.core.project.decisions import Decisions, Topic
from scenewright.core.project.merging import settle
from scenewright.core.stages.decision_lists import apply_list, write_decision_list
from scenewright.core.stages.reconcile import contradictions, describe_conflict, merge_decisions
from scenewright.core.stages.review import Curation, Verdict
from tests.curated import add_review, listed_project

NUMBER = Topic("test/number", int)
WRITER = """
import sys, pathlib
from scenewright.core.project.decisions import Decisions
log = Decisions(pathlib.Path(sys.argv[1]))
for number in range(int(sys.argv[3])):
    log.record("Count", {"test/number": {f"{sys.argv[2]}-{number}": number}}, note="x" * 9000)
    print(number, flush=True)
"""


def writer(path, name, edits):
    return subprocess.Popen([sys.executable, "-c", WRITER, path, name, str(edits)], stdout=subprocess.PIPE, text=True)


@pytest.fixture
def curation(tmp_path):
    claims = json.dumps(
        [{"pair": [0, 4], "suspicion": 0.8, "impact": 1, "evidence": ["Odd."], "consequence": "Parts."}]
    )
    pairs = [(0, 1), (0, 4), (1, 2), (1, 5), (2, 3), (3, 4), (4, 5)]
    add_review(listed_project(tmp_path / "p", a=6), pairs, [-1, 0, -1, 0, -1, -1, -1], claims)
    return Curation.open(tmp_path / "p")


def test_undo_and_redo_match_a_plain_stack_across_restarts(tmp_path):
    rng, log, states, at = random.Random(0), Decisions(tmp_path / "log"), [{}], 0
    for step in range(200):
        action = rng.choice(["record", "record", "undo", "redo", "restart"])
        if action == "record":
            change = {rng.choice("abc"): rng.choice([step, None])}
            log.record("Set", NUMBER.changes(change))
            states[at + 1 :], at = [{k: v for k, v in (states[at] | change).items() if v is not None}], at + 1
        elif action == "restart":
            log = Decisions(log.path)
        else:
            getattr(log, action)()
            at = max(at - 1, 0) if action == "undo" else min(at + 1, len(states) - 1)
        assert log.of(NUMBER) == states[at]


def test_two_processes_lose_nothing(tmp_path):
    for process in [writer(tmp_path / "log", name, 60) for name in "ab"]:
        process.communicate()
    assert len(Decisions(tmp_path / "log").of(NUMBER)) == 120


def test_killing_a_writer_loses_nothing_that_it_had_reported(tmp_path):
    rng, reported = random.Random(0), set()
    for run in range(8):
        with writer(tmp_path / "log", str(run), 10**6) as process:
            first = process.stdout.readline()
            time.sleep(rng.uniform(0, 0.03))
            process.kill()
            reported |= {f"{run}-{int(number)}" for number in [first, *process.stdout.read().split()]}
        assert reported <= Decisions(tmp_path / "log").of(NUMBER).keys()


def test_a_line_cut_off_at_any_byte_is_dropped_and_the_log_goes_on(tmp_path):
    log = Decisions(tmp_path / "log")
    for key in "aé":
        log.record("Set", NUMBER.changes({key: 1}))
    whole = log.path.read_bytes()
    for end in range(whole.index(b"\n") + 1, len(whole) - 1):
        log.path.write_bytes(whole[:end])
        Decisions(log.path).record("Set", NUMBER.changes({"c": 2}))
        assert Decisions(log.path).of(NUMBER) == {"a": 1, "c": 2}


@pytest.mark.parametrize("take_theirs", [False, True])
def test_a_merge_keeps_authorship_and_shows_conflicts(tmp_path, curation, monkeypatch, take_theirs):
    curation.judge_pairs([(0, 1), (1, 2)], Verdict.ACCEPT)
    theirs = Curation.open(shutil.copytree(tmp_path / "p", tmp_path / "q"))
    curation.judge_pairs([(2, 3)], Verdict.ACCEPT)
    curation.judge_pairs([(1, 2)], None)
    monkeypatch.setenv("SCENEWRIGHT_AUTHOR", "second")
    theirs.judge_pairs([(0, 1), (2, 3), (3, 4)], Verdict.REJECT, "other door")
    monkeypatch.setenv("SCENEWRIGHT_AUTHOR", "first")
    before = dict(curation.decisions.of(VERDICTS))
    merged = merge_decisions(curation, tmp_path / "q")
    (said,) = (str(describe_conflict(curation, conflict)) for conflict in merged.conflicts)
    assert merged.adopted == 2 and "a/0002.jpg and a/0003.jpg" in said and "reject, by second" in said
    assert Curation.open(tmp_path / "p").explain(3, 4).verdict == theirs.explain(3, 4).verdict
    curation.decisions.undo()
    assert curation.decisions.of(VERDICTS) == before
    settle(curation.decisions, merge_decisions(curation, tmp_path / "q").conflicts, take_theirs)
    assert curation.decisions.of(VERDICTS)[curation.key_of(2, 3)] == ("reject" if take_theirs else "accept")
    assert not merge_decisions(curation, tmp_path / "q").conflicts
    assert not merge_decisions(theirs, tmp_path / "p").conflicts
    assert theirs.decisions.of(VERDICTS) == curation.decisions.of(VERDICTS)


def test_an_invalid_decision_is_not_merged(tmp_path, curation):
    Decisions(tmp_path / "bad.jsonl").record("Odd", {VERDICTS.name: {"a+b": "perhaps"}})
    with pytest.raises(InputError, match=r"bad\.jsonl"):
        merge_decisions(curation, tmp_path / "bad.jsonl")
    assert not curation.decisions.history


@pytest.mark.parametrize(
    "text",
    [
        "image,other,verdict,bucket,score\na/0000.jpg,a/0004.jpg,reject,,0.25\na/0001.jpg,,,back+front,\n",
        "\ufeffMy list;;\r\n\r\nImage 1;Image 2;Verdict;Bucket;Score\r\n"
        "A\\0004.JPG;0000;Rejected;;0,25\r\n;;\r\n0001.jpg;;;Front, Back",
        "image0\timage1\tprobability\tside\tdecision\n0000\t0004\t25%\t\tREJECT\n0001\t\t\tfront+back\n",
        "# typed\n0000.jpg  0004.jpg reject\n0004.jpg 0000.jpg .25\n0001.jpg front back \n",
    ],
)
def test_lists_as_people_save_them(tmp_path, curation, text):
    (tmp_path / "list.csv").write_bytes(text.encode())
    assert apply_list(curation, tmp_path / "list.csv") == 3
    assert curation.decisions.of(VERDICTS) == {curation.key_of(0, 4): "reject"}
    assert curation.decisions.of(SCORES) == {curation.key_of(0, 4): 0.25}
    assert curation.labels.buckets_of(1) == ("back", "front")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("0001 0000 accept", "contradicts line 1"),
        ("0001 0009 accept", "no such photo"),
        ("0001 0001 accept", "two different"),
        ("0001 0002 1.5", "from 0 to 1"),
        ("0001 0002 rejct", "known bucket"),
    ],
)
def test_a_bad_list_names_its_line_and_changes_nothing(tmp_path, curation, line, cause):
    (tmp_path / "list.txt").write_text(f"0000 0001 reject\n{line}\n")
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        apply_list(curation, tmp_path / "list.txt")
    assert not curation.decisions.history


def test_an_exported_list_holds_no_formula_and_reads_back(tmp_path, curation):
    curation.judge_claims([0], Verdict.REJECT, '=1+1, "twice"')
    curation.exclude([2])
    write_decision_list(curation, tmp_path / "list.csv")
    assert "'=1+1" in (tmp_path / "list.csv").read_text()
    other = Curation(listed_project(tmp_path / "q", a=6))
    apply_list(other, tmp_path / "list.csv")
    assert other.explain(1, 5).verdict == curation.explain(1, 5).verdict and other.excluded[2]


def test_contradictions_are_named(curation):
    curation.judge_claims([0], Verdict.REJECT)
    assert not contradictions(curation)
    curation.judge_pairs([(0, 4), (2, 3)], Verdict.ACCEPT)
    curation.exclude([3])
    excluded, mixed = contradictions(curation)
    assert "a/0002.jpg and a/0003.jpg" in excluded and "Claim 1" in mixed


def test_the_command(curation):
    program = typer.Typer()
    program.command()(review)

    def run(words):
        arguments = [str(curation.project.path), *words.split(), "--json"]
        return json.loads(CliRunner().invoke(program, arguments, catch_exceptions=False).stdout)

    assert run("")["suspects"][0]["photos"] == ["a/0000.jpg", "a/0004.jpg"]
    assert run("reject 1 --note twin")["stale"] and "twin" in run("explain 0005 0001")["verdict"]
    assert "Cut off" in run("reject 0002 0003")["warnings"][0]
    run("undo")
    assert not run("undo")["stale"] and run("redo")["stale"]
    for words in "split 0003", "role Aerial *5.jpg", "bucket front+back *[01].jpg", "rules window=3", "suggest 0.4":
        assert run(words)["edits"]
    listed = run("sequences")
    assert [each["role"] for each in listed["sequences"]] == [None, "aerial"] and listed["buckets"]["back"] == 6
    for words in "reject 2", "rules window=0", "rules speed=1", "role sky *", "exclude b/*", "explain 0001", "dance":
        with pytest.raises(InputError):
            run(words)
