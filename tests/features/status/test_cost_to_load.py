import pytest

from tests.support import chores, tokens


@pytest.mark.parametrize(("files", "fitted"), [(1, 3600), (5, 14400)])
def test_the_forecast_is_close_to_what_context_and_a_fit_then_do(project, files, fitted):
    names = ["progress", "activeContext", "techContext", "systemPatterns", "productContext"][:files]
    texts = [chores(150, first=150 * at) for at in range(files)]
    for name, text in zip(names, texts, strict=True):
        project.put(f"{name}.md", text)
    now = sum(map(tokens, texts))
    line = f"\nto load    {now:,} tokens now · mb context ~5,000 · mb compress --fit ~{fitted:,}\n"
    assert line in project.mb("status").out
    report = project.json("status")
    assert project.json("context")["tokens"] <= report["context_tokens"] == 5000
    assert project.json("compress", "--fit")["tokens_after"] == pytest.approx(
        report["fitted_tokens"], rel=0.1
    )


def test_only_what_would_save_something_is_named(project):
    project.put("progress.md", text := chores(10))
    assert "to load" not in project.mb("status").out
    project.write(".mb/config.toml", "[budgets]\ncontext = 300\n")
    assert f"to load    {tokens(text)} tokens now · mb context ~300\n" in project.mb("status").out
