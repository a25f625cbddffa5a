"""`tables`: Markdown and LaTeX."""

from pathlib import Path

from helpers import (
    ok,
    read_csv,
    write,
)
from samples import compile_latex


def test_latex_compiles_whatever_a_name_holds(otc):
    ok(
        "tables",
        "--predictions",
        write(Path("α≥0.5 模型 é ą 😀 #%.jsonl"), otc),
        "--output-dir",
        "t",
    )
    assert r"$\alpha$$\geq$0.5" in Path("t/otc.tex").read_text(encoding="utf-8")
    compile_latex("t/otc.tex")


def test_tables_for_any_suite_escape_their_text(otc, ost):
    run = write(Path("50%_a&b|c.jsonl"), otc)
    ok(
        "tables",
        "--predictions",
        run,
        "predictions_clash.jsonl",
        "predictions_audio_event.jsonl",
        "--output-dir",
        "t",
    )
    rows = read_csv(Path("t/main_table.csv"))
    assert list(dict.fromkeys(row["cohort"] for row in rows)) == ["a", "b", "all_4_descriptive"]
    assert {row["scoring"] for row in rows} == {"frozen", "format_tolerant"}
    assert {row["cluster_ci_low_pp"] for row in rows if row["pairs"] == "0"} == {""}
    assert r"50\%\_a\&b\textbar{}c & 4" in Path("t/otc.tex").read_text()
    assert r"b\|c | 4 |" in Path("t/otc.md").read_text(encoding="utf-8")
    assert "| m | with video | 3 | 0.0 [0.0, 56.1] | 100.0" in Path("t/clash.md").read_text(
        encoding="utf-8"
    )
    ok("tables", "--predictions", run, "--output-dir", "t")
    assert not Path("t/clash.md").exists()
    ok(
        "tables",
        "--predictions",
        run,
        "--scoring",
        "semantic",
        "--output-dir",
        "s",
        "--draws",
        "50",
        "--seed",
        "1",
    )
    assert {row["scoring"] for row in read_csv(Path("s/main_table.csv"))} == {"semantic"}
