from signoff.llm import prompts
from signoff.settings import Settings


def test_a_user_s_file_wins_and_values_stay_text(tmp_path, monkeypatch):
    for folder, text in (("sql/prompts", "Ours: $a"), ("mine/sql", "Mine: $a {b} $5")):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "draft.md").write_text(text)
    (tmp_path / "sql/prompts/repair.md").write_text("Ours: $a")
    monkeypatch.setattr(prompts, "get_settings", lambda: Settings(prompts=tmp_path / "mine"))
    beside = str(tmp_path / "sql/nodes.py")
    assert prompts.load_prompt(beside, "draft", a="$a") == "Mine: $a {b} $5"
    assert prompts.load_prompt(beside, "repair", a=1) == "Ours: 1"
