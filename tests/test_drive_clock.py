"""A drive is not an event, though its folders hold numbered frames."""

import pytest

from scenewright.core.errors import InputError
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.sync import sync
from tests.drives import small_log


def test_a_drive_is_not_synced(tmp_path, tmp_path_factory):
    import_inputs(tmp_path / "project", [small_log(tmp_path_factory.getbasetemp())])
    with pytest.raises(InputError, match="is a drive"):
        sync(tmp_path / "project")
