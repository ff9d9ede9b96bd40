"""The adapters themselves need their makers' code, which is no part of this project."""

import json
from importlib.util import find_spec

import pytest

from pumpire_studio import PumpireError, predict
from pumpire_studio.scoring.models.catalogue import CATALOGUE
from tests.publishing.support import foreign_release
from tests.support import studio


def test_every_setting_has_a_listed_model_with_an_adapter():
    listed, text = json.loads(studio("models", "--json").stdout), studio("models").stdout
    adapters = [model for model in listed if model["weights"]]
    assert len({setting for model in adapters for setting in model["settings"]}) == 4
    assert all(find_spec(CATALOGUE[model["name"]].module) for model in adapters)
    assert all(model[fact] in text for model in listed for fact in ("name", "licence", "source", "tried_with"))


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        pytest.param("MoGe-2", {}, "moge-2 cannot be imported by .*microsoft/MoGe .* --python", marks=pytest.mark.slow),
        ("moge", {}, "There is no model 'moge'.* moge-2"),
        ("fill-holes", {"weights": "model.pt"}, "Weights can be chosen only for metric3d-v2"),
        ("mapanything", {"input": "image"}, "takes video input, not image"),
        ("lingbot-depth", {"task": "estimation"}, "does completion, not estimation"),
    ],
)
def test_a_model_that_cannot_run_says_what_it_needs(tmp_path, model, options, cause):
    with pytest.raises(PumpireError, match=cause):
        predict(foreign_release(tmp_path / "release"), tmp_path / "run", model, **options)
    assert not (tmp_path / "run").exists()
