import json
import sys
from unittest import mock

import pytest

from memorybank.features.search.semantic import DEFAULT_MODEL, Embedder

BANK = "## Money\n\nInvoices are paid by bank transfer.\n\n## Pets\n\nThe puppy sleeps in a kennel.\n"
FILES = ("tokenizer.json", "onnx/model_quantized.onnx")


@pytest.fixture(autouse=True)
def bank(project):
    project.put("a.md", BANK)


@pytest.fixture
def extra():
    for module in ("numpy", "onnxruntime", "tokenizers", "huggingface_hub"):
        pytest.importorskip(module, reason="the semantic extra is not installed")


def warning(project, *flags):
    """The one warning, once the results are known to be the lexical ones."""
    report = project.json("search", "puppy", "--semantic", *flags)
    assert report["results"] == project.json("search", "puppy")["results"] != []
    (found,) = report["warnings"]
    assert found["code"] == "no-semantic"
    return f"{found['message']} {found['fix']}"


def test_without_the_extra_it_warns_and_matches_by_words(project):
    with mock.patch.dict(sys.modules, {"onnxruntime": None}):
        assert "pip install '.[semantic]'" in warning(project)


def test_a_broken_model_warns(project, extra):
    project.write("model/tokenizer.json", "{}")
    project.write("model/model.onnx", "junk")
    assert "The model ./model cannot be used" in warning(project, "--model", "./model")


def test_the_flag_comes_before_the_environment_and_that_before_the_users_config(project, extra, monkeypatch):
    import platformdirs

    config = platformdirs.user_config_path("memorybank", appauthor=False) / "config.toml"
    assert config.is_relative_to(project.root.parent.parent)
    project.write(config, 'embedding_model = "./by-config"\n')
    assert f"{config.parent / 'by-config'} cannot be used" in warning(project)
    monkeypatch.setenv("MB_EMBEDDING_MODEL", "./by-environment")
    assert "./by-environment cannot be used" in warning(project)
    assert "./by-flag cannot be used" in warning(project, "--model", "./by-flag")


def test_a_folder_in_the_repository_cannot_pose_as_the_model(project, extra):
    for file in FILES:
        project.write(f"{DEFAULT_MODEL}/{file}", "planted")
    env = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(project.root.parent / "empty")}
    assert "it is not downloaded" in project.spawn("search", "puppy", "--semantic", env=env).err


def test_the_real_model_finds_by_meaning_and_embeds_each_passage_once(project, extra, pytestconfig):
    from huggingface_hub import hf_hub_download

    cache = pytestconfig.cache.mkdir("models")
    try:
        tokenizer, _ = (hf_hub_download(DEFAULT_MODEL, file, cache_dir=cache) for file in FILES)
    except OSError as error:
        pytest.skip(f"{DEFAULT_MODEL} cannot be downloaded: {error}")
    question = "Where does our dog rest?"
    assert project.json("search", question)["results"] == []
    env = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(cache)}
    report = json.loads(project.spawn("search", question, "--semantic", "--json", env=env).out)
    assert (report["results"][0]["title"], report["warnings"]) == ("Pets", [])

    project.put("b.md", "Salaries go out monthly.\n")
    folder = tokenizer.removesuffix("tokenizer.json")
    with mock.patch.object(Embedder, "embed", autospec=True, side_effect=Embedder.embed) as embed:
        report = project.json("search", "wages", "--semantic", "--model", folder)
    assert report["results"][0]["file"] == "b.md"
    assert [call.args[1] for call in embed.call_args_list] == ["wages", "Salaries go out monthly."]
