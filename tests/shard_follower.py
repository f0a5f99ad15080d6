"""A shard's process, with gsplat on the CPU."""

import pytest

from scenewright.core.training.sharded_backend import follow
from tests import gsplat_on_cpu

gsplat_on_cpu.install(pytest.MonkeyPatch())
follow()
