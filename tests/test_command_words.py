"""What people type: options that commands share, negative numbers, and actions given wrongly."""

import pytest

from scenewright.app.cli import main
from scenewright.core.options import Lens, TrainingOptions, Use
from scenewright.core.project.alignment_topics import SURVEYED
from scenewright.core.project.project import Project
from scenewright.core.stages import build
from scenewright.core.stages.importing import import_inputs


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    return stop.value.code or 0, "".join(capsys.readouterr())


def test_build_passes_on_the_options_of_train_and_calibrate(tmp_path, capsys, monkeypatch):
    given = []
    monkeypatch.setattr(build, "build", lambda *arguments, reporter: given.extend(arguments))
    words = ["--sky=off", "--holdout=a*", "--holdout=b*", "--refine-poses", "--lens=OPENCV", "--no-auto-reject"]
    assert run(capsys, "build", tmp_path / "new", tmp_path, *words)[0] == 0
    calibration, training = given[2:]
    assert training == TrainingOptions(sky=Use.OFF, holdout=("a*", "b*"), refine_poses=True)
    assert (calibration.lens, calibration.auto_reject, calibration.unordered) == (Lens.OPENCV, False, False)


def test_a_western_longitude_is_no_option(tmp_path, small_campus, capsys):
    import_inputs(tmp_path, [small_campus])
    assert run(capsys, "align", tmp_path, "point", "gate", -91.5, 46.8, -3, "--crs", "EPSG:4326")[0] == 0
    assert Project.open(tmp_path).decisions.of(SURVEYED)["gate"].position == (-91.5, 46.8, -3)


@pytest.mark.parametrize(
    ("command", "words", "advice"),
    [
        ("align", "block", "scenewright align PROJECT block NAME GLOB...`"),
        ("align", "restore", "scenewright align PROJECT restore BLOCK`"),
        ("review", "bucket front", "bucket NAME[+NAME] GLOB...`"),
        ("review", "acept 1", "`review` has suspects, accept, reject"),
        ("mask", "import sky", "import KIND SOURCE [GLOB]...`"),
    ],
)
def test_a_misused_action_is_spelt_out(tmp_path, capsys, command, words, advice):
    code, said = run(capsys, command, tmp_path, *words.split())
    assert code == 2
    assert advice in said
