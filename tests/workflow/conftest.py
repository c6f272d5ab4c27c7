import shutil

import pytest
from project import Project


@pytest.fixture(scope="session")
def built(root, tmp_path_factory):
    """The whole test preset, built once. Tests that change anything take `project`."""
    project = Project.create(root, tmp_path_factory.mktemp("built"))
    project.run("all")
    return project


@pytest.fixture
def project(built, tmp_path):
    project = built.clone(tmp_path)
    yield project
    shutil.rmtree(project.path)
