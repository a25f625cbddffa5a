"""Speed and memory, each as a ratio measured in one run: python tests/tools/speed.py [NAME...]

Run it with the test environment's Python on an idle Linux machine. DECOYBENCH_REFERENCE names the
official data, which most of them need.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import suppress
from itertools import cycle, product
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from helpers import (
    BENCHMARK,
    ROOT,
    completion,
    ost_release,
    otc_release,
    read,
    serving,
    write,
)

REFERENCE = Path(os.environ.get("DECOYBENCH_REFERENCE", ".")).resolve() / "otc-release"
RELEASED = "e32f8c6"
UNCHECKED = ("--workers", 16, "--skip-sound-check")  # a mock server counts no tokens
FLOOR = (
    "import json, sys\nfor name in sys.argv[1:]:\n for line in open(name, encoding='utf-8'): "
    "json.loads(line)"
)
# A small launcher, because a child's peak memory starts from its parent's.
LAUNCHER = """import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1000, status, usage.ru_utime + usage.ru_stime)
"""
BARE_LOOP = """import base64, json, pathlib, sys, urllib.request
for path in pathlib.Path(sys.argv[1]).iterdir():
    url = "data:image/png;base64," + base64.b64encode(path.read_bytes()).decode()
    content = [{"type": "image_url", "image_url": {"url": url}}]
    body = json.dumps({"messages": [{"role": "user", "content": content}]}).encode()
    json.load(urllib.request.urlopen(sys.argv[2], body))"""


def measure(*args, cpu=False):
    """Return a Python process's seconds, by the clock or of the CPU, and its peak megabytes."""
    shutil.rmtree("out", ignore_errors=True)  # or `render` would resume
    printed = subprocess.check_output(
        [sys.executable, "-S", "-c", LAUNCHER, sys.executable, *map(str, args)]
    )
    seconds, megabytes, status, cpu_seconds = map(float, printed.split())
    assert status == 0, args
    return cpu_seconds if cpu else seconds, megabytes


def race(name, ours, baseline, rounds):
    """Print the ratio of the best times of two commands run in turn; noise only adds time."""
    runs = [(measure(*ours), measure(*baseline)) for _ in range(rounds)]
    a, b = (min(run[side][0] for run in runs) for side in (0, 1))
    print(f"{name}: {a / b:.2f} times ({a:.3f} s against {b:.3f} s), {runs[0][0][1]:.0f} MB")


def scoring(release, *more):
    run = release / "predictions/idefics3.jsonl"
    return (
        "-S",
        BENCHMARK,
        "evaluate",
        "--release",
        release,
        "--predictions",
        run,
        "--output",
        "x.csv",
        *more,
    )


def evaluate():
    names = ("data/requests.jsonl", "predictions/idefics3.jsonl", "data/human_votes.jsonl")
    for name in names:
        text = (REFERENCE / name).read_text(encoding="utf-8")
        Path("large", name).parent.mkdir(parents=True, exist_ok=True)
        with Path("large", name).open("w", encoding="utf-8") as file:
            file.writelines(text.replace('_id": "T', f'_id": "T{copy:02}') for copy in range(100))
    for label, release, rounds in (("real size", REFERENCE, 31), ("100 times", Path("large"), 7)):
        floor = ("-S", "-c", FLOOR, *(release / name for name in names))
        race(
            f"evaluate, {label}, to the floor",
            scoring(release, "--scoring", "format_tolerant"),
            floor,
            rounds,
        )


def best(work, rounds=15):
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def library():
    import decoybench
    from decoylib.rules.objects import ObjectJudge

    names = ("data/requests.jsonl", "predictions/idefics3.jsonl", "data/human_votes.jsonl")
    floor = min(measure("-S", "-c", FLOOR, *(REFERENCE / n for n in names))[0] for _ in range(15))
    suite, rows = decoybench.load("otc", REFERENCE), read(REFERENCE / names[1])
    seconds = best(lambda: [(result := suite.score(rows)).metrics, result.summary])
    print(f"suite.score, with metrics and summary, to the floor: {seconds / floor:.2f} times")

    suite, name = decoybench.load("otc", REFERENCE, scoring="semantic"), "T0001__D03__T"
    said = sorted({row["answer"] for row in rows})
    texts = [f"{said[n % len(said)]} ({n})" for n in range(20_000)]
    rule = ObjectJudge("semantic", ["oven", "bicycle"]).judge

    def bare():
        for text in texts:
            rule(text, "T", "oven", "bicycle")

    times = [
        (best(lambda: [suite.label(name, t) for t in texts], 1), best(bare, 1)) for _ in range(5)
    ]
    ours, theirs = map(min, zip(*times, strict=True))
    print(f"suite.label to the bare rule: {ours / theirs:.2f} times ({ours / 0.02:.0f} µs a call)")
    warnings.simplefilter("ignore")  # of training on the official data
    times = [
        (best(lambda: [suite.reward(name, t) for t in texts], 1), best(bare, 1)) for _ in range(5)
    ]
    ours, theirs = map(min, zip(*times, strict=True))
    print(f"suite.reward to the bare rule: {ours / theirs:.2f} times ({ours / 0.02:.0f} µs a call)")
    for n in range(1_000_001):
        suite.label(name, f"{said[n % len(said)]} ({n})")
        if n in (100_000, 1_000_000):
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            print(f"  after {n:,} calls: {pages * 4096 / 1e6:.1f} MB")


def study():
    from decoylib.tasks.otc_suite import Pairs

    rows, rng = read(REFERENCE / "predictions/idefics3.jsonl"), random.Random(0)
    digest = Pairs(REFERENCE).asked_hash
    for model, method, prompt, seed in product(range(6), range(2), range(3), range(3)):
        path = Path(f"runs/{'ab'[model // 3]}/{model}{method}{prompt}{seed}.jsonl")
        write(path, [r | {"answer": rng.choice([r, r, rng.choice(rows)])["answer"]} for r in rows])
        tags = {"model": model, "method": method, "prompt": prompt, "seed": seed}
        record = {"settings": {"tags": tags, "dataset_hash": digest}}
        path.with_suffix(".run.json").write_text(json.dumps(record))
    options = f"--release {REFERENCE} --by model,method --over prompt,seed --baseline method=0"
    options += " --output-dir out"
    half, whole = ((BENCHMARK, "study", runs, *options.split()) for runs in ("runs/a", "runs"))
    race("study of 54 runs, to one evaluate", half, scoring(REFERENCE), 3)
    race(f"study of 54 runs, to {RELEASED}", half, (checkout(RELEASED), *half[1:]), 3)
    race("study of 108 runs, to 54", whole, half, 1)


def gate():
    from decoylib.scoring import answers

    units = (
        "a dog barks ",
        "<think>a</think>",
        "User: a\n",
        "Human: a ",
        "<|",
        "\\text{",
        "a b a c ",
    )
    for unit in (*units, " ".join(map(str, range(200_000)))):
        short, long = (
            (unit * 10**6)[:size] if len(unit) < 99 else unit[:size] for size in (10**5, 10**6)
        )
        a, b = (best(lambda t=t: answers.reading(t), 3) for t in (long, short))
        print(f"the gate, 10 times as much of {unit[:16]!r}: {a / b:.1f} times ({a:.2f} s)")


def semantic():
    race(
        "semantic to format_tolerant",
        scoring(REFERENCE, "--scoring", "semantic"),
        scoring(REFERENCE),
        21,
    )


def ost():
    texts = [row["description"] for row in read(ROOT / "tests/cases/sounds_round2.jsonl")]
    for scale in (1, 100):
        events, clash = ost_release(Path(str(scale)), 510 * scale)
        varied = (
            row | {"description": f"{texts[n % len(texts)]} ({n})"} for n, row in enumerate(events)
        )
        write(Path(f"{scale}/predictions_audio_event.jsonl"), varied)
        write(
            Path(f"{scale}/predictions_clash.jsonl"),
            (r | {"answer": f"I hear {r['answer']} at {r['id']}."} for r in clash),
        )
    for command in ("score-events", "score-clash"):
        race(
            f"{command}, 100 times the size",
            *((BENCHMARK, command, "--release", scale) for scale in (100, 1)),
            2,
        )
    for name, size in (("short", 100_000), ("long", 1_000_000)):
        events, clash = ost_release(Path(name), 1, ("MIX",))
        text = " ".join(f"{n} {texts[n % len(texts)]}" for n in range(size // 50)).replace(
            "think>", ""
        )[:size]
        write(Path(name, "predictions_audio_event.jsonl"), [events[0] | {"description": text}])
        write(Path(name, "predictions_clash.jsonl"), [clash[0] | {"answer": text}])
    for command in ("score-events", "score-clash"):
        race(
            f"{command}, an answer 10 times as long",
            *((BENCHMARK, command, "--release", n) for n in ("long", "short")),
            3,
        )


def sounds():
    """Time `score-events` on audio prose and on real captions, against the last release."""
    released = checkout(RELEASED)
    prose = read(ROOT / "tests/cases/sounds_round2.jsonl")
    for name, rows in (
        ("prose", prose),
        ("captions", read(REFERENCE.parent / "real/captions.jsonl")),
    ):
        events, _ = ost_release(Path(name), 510)
        texts = (f"{row['description']} ({n})" for n, row in enumerate(cycle(rows)))
        run = [row | {"description": text} for row, text in zip(events, texts, strict=False)]
        write(Path(name, "predictions_audio_event.jsonl"), run)
        both = ((own, "score-events", "--release", name) for own in (BENCHMARK, released))
        race(f"score-events on {name}, to {RELEASED}", *both, 5)


def diagnose():
    run = REFERENCE / "predictions/idefics3.jsonl"
    ours = ("-S", BENCHMARK, "diagnose", "--release", REFERENCE, run)
    race("diagnose, to evaluate", ours, scoring(REFERENCE), 5)
    for targets in (8000, 800):
        rows = otc_release(Path(str(targets)), targets)
        write(Path(f"{targets}.jsonl"), rows)
    both = ((BENCHMARK, "diagnose", "--release", n, f"{n}.jsonl") for n in (8000, 800))
    race("diagnose, 10 times the size", *both, 2)


def linear():
    """Print each rule's worst ratio of the times on a text and on a quarter of it; 4 is linear."""
    import decoybench

    units = [
        "_",
        "*",
        " ",
        "\n",
        "a",
        "no ",
        "yes, ",
        "1,",
        "a dog barks ",
        "not 37 but ",
        "(",
        "<think>",
    ]
    rules = [("otc", rule) for rule in ("format_tolerant", "semantic", "assertion")]
    rules += [("events", None), ("probes", None), ("clash", "occurs"), ("clash", "semantic")]
    for task, rule in rules:
        suite, ratios = decoybench.load(task, ROOT, scoring=rule), {}
        question = suite.questions()[0]
        right = suite.references(question.id)["answer"]
        for unit in units:
            times = []
            for size in (1, 250_000, 999_000):
                text = f"{right} {unit * (size // len(unit))} {right}"
                start = time.process_time()
                with suppress(decoybench.InputError):
                    suite.reward(question.id, text)
                    suite.label(question.id, text)
                times.append(time.process_time() - start)
            ratios[unit] = round(times[2] / times[1], 1), round(times[2], 1)
        print(task, rule or "", max(ratios.items(), key=lambda own: own[1]), flush=True)


def checkout(commit):
    """Return the benchmark.py of another commit."""
    subprocess.run(["git", "clone", "-q", ROOT, commit], check=True)
    subprocess.run(["git", "checkout", "-q", commit], cwd=commit, check=True)
    return Path(commit, "benchmark.py")


def build_ost():
    """Time `build-ost` on the starter's clips and sounds, which need no mending."""
    released, rows = checkout(RELEASED), read(ROOT / "data/clean.jsonl")[::2]
    for row in rows:
        for key in ("media_path", "audio_path"):
            shutil.copy(ROOT / row[key], ".")
    for kind, file_key, label_key, path_key in (
        ("clips", "video", "source_sound", "media_path"),
        ("donors", "audio", "donor_sound", "audio_path"),
    ):
        own = [{file_key: Path(r[path_key]).name, label_key: r["source_sound"]} for r in rows]
        write(Path(f"{kind}.jsonl"), own)
    options = "build-ost --clips clips.jsonl --donors donors.jsonl --output out".split()
    race(f"build-ost, 12 groups, to {RELEASED}", (BENCHMARK, *options), (released, *options), 3)


def runner():
    for name, size, targets in (
        ("small", 40_000, 200),
        ("some", 2_000_000, 10),
        ("many", 2_000_000, 100),
    ):
        Path(name, "images").mkdir(parents=True)
        (image := Path(name, "image")).write_bytes(os.urandom(size))
        rows = otc_release(Path(name), targets)
        for row in rows:
            os.link(image, f"{name}/images/{row['request_id']}.png")
        with serving(lambda handler, body: time.sleep(0.1) or (200, completion("bus"))) as url:
            command = ("run", "--task", "otc", "--model", "m", "--base-url", url, *UNCHECKED)
            seconds, megabytes = measure(
                BENCHMARK, *command, "--release", name, "--output", f"{name}.jsonl"
            )
        print(
            f"run, {len(rows)} images of {size:,} bytes: {len(rows) * 0.1 / 16 / seconds:.0%} "
            f"of ideal, {megabytes:.0f} MB"
        )
    with serving(lambda handler, body: (200, completion("bus"))) as url:
        command = ("run", "--task", "otc", "--model", "m", "--base-url", url, *UNCHECKED)
        ours, _ = measure(
            BENCHMARK, *command, "--release", "many", "--output", "out/m.jsonl", cpu=True
        )
        bare, _ = measure("-c", BARE_LOOP, "many/images", url, cpu=True)
    print(
        f"run, CPU for 800 images: {ours / bare:.2f} times a bare loop ({ours:.1f} s, {bare:.1f} s)"
    )


def report():
    from playwright.sync_api import sync_playwright

    rows, rng = otc_release(Path("six"), 800), random.Random(0)
    for number in range(6):
        said = ["Bus", "A cat or a dog", "UNKNOWN", "Buses"]
        own = [row | {"answer": f"{rng.choice(said)} {rng.randrange(300)}"} for row in rows]
        write(Path(f"six/predictions/{number}.jsonl"), own)
    options = "--release six --output six.html --scoring format_tolerant".split()
    seconds, _ = measure(BENCHMARK, "report", *options)
    timed = """view => { const start = performance.now(); go(view); document.body.offsetHeight;
        return performance.now() - start; }"""
    views = [
        {"is.T": "donor"},
        {"search": "zebra"},
        {"differ": "1"},
        {"versus": "1", "vs.O": "other"},
    ]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(Path("six.html").resolve().as_uri())
        slowest = max(page.evaluate(timed, view) for view in views * 3)
    print(
        f"report, six runs: written in {seconds:.0f} s; the slowest filter takes {slowest:.0f} ms"
    )


def coco():
    from PIL import Image

    rng = random.Random(0)
    Path("photos").mkdir()
    for n in range(2000):  # a copy of a picture in use is rejected, so few may be alike
        Image.effect_noise((40, 30), 20).resize((640, 480)).convert("RGB").save(f"photo{n}.jpg")
    names = "backpack bicycle cake cat cow dog sandwich umbrella".split() + [
        f"thing {n}" for n in range(72)
    ]
    images = [
        {"id": n, "file_name": f"{n}.jpg", "width": 640, "height": 480} for n in range(40_000)
    ]
    for image in images:
        os.symlink(f"../photo{image['id'] % 2000}.jpg", f"photos/{image['file_name']}")

    def annotation(n):
        x, y, side = rng.randint(0, 400), rng.randint(0, 250), rng.randint(20, 200)
        turns = (1j ** (step / 7) for step in range(28))
        outline = [
            round(at + side / 2 * (1 + part), 2)
            for z in turns
            for at, part in ((x, z.real), (y, z.imag))
        ]
        return {
            "id": n,
            "image_id": n % 40_000,
            "category_id": rng.randrange(80),
            "bbox": [x, y, side, side],
            "segmentation": [outline],
            "area": 1.5,
            "iscrowd": 0,
        }

    categories = [{"id": n, "name": name} for n, name in enumerate(names)]
    Path("coco.json").write_text(
        json.dumps(
            {
                "images": images,
                "categories": categories,
                "annotations": list(map(annotation, range(290_000))),
            }
        )
    )
    seconds, megabytes = measure(
        BENCHMARK,
        "build-otc",
        "--annotations",
        "coco.json",
        "--images",
        "photos",
        "--output",
        "suite",
    )
    print(
        f"build-otc, {Path('coco.json').stat().st_size / 1e6:.0f} MB of annotations: "
        f"{seconds:.0f} s, {megabytes:.0f} MB"
    )


if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # measure as users run it: compiled once
    for name in sys.argv[1:] or [
        "evaluate",
        "library",
        "study",
        "gate",
        "semantic",
        "ost",
        "sounds",
        "diagnose",
        "linear",
        "runner",
        "report",
        "coco",
        "build_ost",
    ]:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            globals()[name]()
            os.chdir(ROOT)
