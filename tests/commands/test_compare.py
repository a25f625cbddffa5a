"""`compare`: two runs on their common cases."""

from pathlib import Path

from helpers import ok, read_csv, refused, write

RUN = Path("m.jsonl")


def test_another_wording_is_no_flip(otc):
    write(RUN, [row | {"answer": f"My {row['answer']}"} for row in otc])
    printed = ok("compare", write(Path("a.jsonl"), otc), RUN).out
    assert "\n0 of 32 common answers changed label" in printed


def test_compare_otc_on_the_common_pairs(otc):
    changed = [
        row | {"answer": "bus"} if row["request_id"] == "T0001__D01__T" else row for row in otc
    ]
    command = ("compare", "p.jsonl", write(Path("q.jsonl"), changed[:16]), "--output", "c.csv")
    assert "16 of 32 answers are missing" in refused(*command)
    result = ok(*command, "--allow-partial")
    assert "T0001__D01__T: donor_follow -> target_correct" in result.out and "1 of 16" in result.out
    rows = {(row["part"], row["metric"]): row for row in read_csv(Path("c.csv"))}
    assert {part for part, _ in rows} == {"a"}
    for metric in ("T follow", "follow, T minus N-near"):
        *counts, low, high, mcnemar = list(rows["a", metric].values())[2:10]
        assert (counts, mcnemar) == (["2", "4", "1", "4", "-0.25"], "")
        assert float(low) <= -1 and float(high) > 0.5  # two targets show next to nothing
    write(Path("q.jsonl"), [otc[0] | {"answer": ""}, *otc[1:]])
    assert "blank" in refused("compare", "p.jsonl", "q.jsonl")


def test_compare_ost_with_mcnemar(ost):
    better = [row | {"answer": "64", "model": "n"} for row in ost[1]]
    write(Path("both.jsonl"), ost[1] + better)
    assert "holds the answers of m, n" in refused("compare", "both.jsonl", "both.jsonl")
    ok("compare", "both.jsonl", "both.jsonl", "--models", "m", "n", "--output", "c.csv")
    row = read_csv(Path("c.csv"))[0]
    assert [row[key] for key in ("part", "metric", "difference", "mcnemar_p")] == [
        "av",
        "audio",
        "1.0",
        "0.25",
    ]
    assert "different tasks" in refused(
        "compare", "predictions_clash.jsonl", "predictions_audio_event.jsonl"
    )
    assert "0 of 9" in ok("compare", *["predictions_audio_event.jsonl"] * 2).out
