import shutil
from functools import cache

import pytest

from tests.docs import stand_ins
from tests.workspaces import Workspace


@pytest.fixture(scope="session")
def new_reader(tmp_path_factory):
    """Makes the workspace of someone who follows the manual."""
    furnished = cache(lambda classes: stand_ins.furnish(tmp_path_factory.mktemp("files"), classes))

    def make(classes=4, listed=False):
        folder = tmp_path_factory.mktemp("reader")
        shutil.copytree(furnished(classes), folder, symlinks=True, dirs_exist_ok=True)
        stand_ins.add_photos(folder, classes, listed)
        return Workspace(folder)

    return make
