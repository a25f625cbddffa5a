"""What chat templates and reasoning leave around an answer."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import decoybench
from agreement import raw_verdict, verdict_key
from decoylib.rules import final_answers
from decoylib.scoring import answers
from helpers import (
    ROOT,
    read,
    reference,
)

WRONG = "It is a cat. A guitar plays. It was 46 percent."


ECHOES = [
    "{prompt}\n{}",
    "{prompt}{}",
    "User:<image>{prompt}<end_of_utterance>\nAssistant: {}",
    "system\nYou judge music.\nuser\n{prompt}\nassistant\n{}",
    "A chat between a user and a cat. USER: <image>\n{prompt} ASSISTANT: {}",
    "<|im_start|>system\nA cat.<|im_end|>\n<|im_start|>user\n{prompt}<|im_end|>\n"
    "<|im_start|>assistant\n{}",
    "<|begin_of_text|><|start_header_id|>user<|end_header_id|>\n\n<|image|>{prompt}<|eot_id|>"
    "<|start_header_id|>assistant<|end_header_id|>\n\n{}",
    "user\n\n{prompt}assistant\n\n{}",
    "<bos><start_of_turn>user\n{prompt}<end_of_turn>\n<start_of_turn>model\n{}",
    "user\n\n\n{prompt}\nmodel\n{}",
    "<s>[INST][IMG]{prompt}[/INST]{}",
    "<｜begin▁of▁sentence｜><｜User｜>{prompt}<｜Assistant｜>{}",
    "</s></s><|user|>\n{prompt} Is it a cat?<|end|>\n<|assistant|>\n{}",
    "### Instruction:\n{prompt}\n\n### Response:\n{}",
]


THOUGHTS = [
    "<think>{wrong}</think>{}",
    "{wrong}\nUser: they ask. </think>\n\n{}",
    "<seed:think>{wrong}</seed:think>{}",
    "[THINK]{wrong}[/THINK]{}",
    "◁think▷{wrong}◁/think▷{}",
    "<analysis>{wrong}</analysis>{}",
    "analysis{wrong}assistantfinal{}",
    "<|channel|>analysis<|message|>{wrong}<|end|><|start|>assistant<|channel|>final<|message|>{}",
    "<|channel>thought\n{wrong}<channel|>{}",
    "<|begin_of_thought|>{wrong}<|end_of_thought|>{}",
    "<SUMMARY>{wrong}</SUMMARY><CAPTION>{wrong}</CAPTION><REASONING>{wrong}</REASONING>{}",
    '<think>They ask "{prompt}" {wrong}</think>{}',
]


TAGS = [
    "{wrong} <answer>{}</answer>",
    "<CONCLUSION>{}</CONCLUSION> {wrong}",
    "<|begin_of_solution|>{}<|end_of_solution|>",
    "<|begin_of_box|>{}<|end_of_box|>",
]


ENDS = [
    "{}<|im_end|>",
    "{}</s><pad><pad>",
    "{}<end_of_utterance>",
    "{}<｜end▁of▁sentence｜>",
    "{}<|eot_id|><|start_header_id|>assistant<|end_header_id|>\n\n{wrong}",
    "{}<|im_end|>\n<|im_start|>user\n{prompt}<|im_end|>\n<|im_start|>assistant\n{wrong}",
    "{}<|endoftext|>{wrong}",
    "{}\nHuman: And what else?\nAssistant: {wrong}",
    "{}\nUSER: {wrong}",
]


def real_answers():
    """Return real answers, each with a function from a text to its label and with its prompt."""
    real = []
    for task, run, options in (
        ("otc", "smolvlm-500m", {"scoring": "semantic"}),
        ("otc", "smolvlm-500m", {"scoring": "frozen", "final_answer": True}),
        ("events", "audio_event/smolvlm2-500m-frames-transcript", {}),
        ("clash", "clash/smolvlm2-500m-frames-transcript", {}),
    ):
        suite = decoybench.load(task, ROOT, **options)
        prompts = {question.id: question.prompt for question in suite.questions()}
        for row in read(ROOT / f"predictions/{run}.jsonl")[:96]:
            name = row.get("id") or row["request_id"]
            real.append((suite, name, prompts[name], row.get("answer") or row["description"]))
    return real


def wrapped(text, prompt, *formats):
    for form in formats:
        text = form.format(text, prompt=prompt, wrong=WRONG)
    return text


def test_no_label_moves_in_any_format_or_mix_of_them():
    real = real_answers()

    def check(answer, *formats):
        suite, name, prompt, text = answer
        dressed = wrapped(text, prompt, *formats)
        assert final_answers.read(dressed, [prompt]).text == final_answers.read(text).text
        assert suite.label(name, dressed) == suite.label(name, text)

    for form in (*TAGS, *THOUGHTS, *ENDS, *ECHOES):
        for answer in real[::9]:
            check(answer, form)

    @settings(max_examples=1500)
    @given(
        st.sampled_from(real),
        *(st.sampled_from(["{}", *f]) for f in (TAGS, THOUGHTS, ENDS, ECHOES)),
    )
    def mixes(answer, tags, thought, end, echo):
        check(answer, tags, thought, end, echo)

    mixes()


def test_the_raw_answer_cases():
    for path in (reference("cases/raw_answers.jsonl"), ROOT / "tests/cases/raw_outputs.jsonl"):
        assert [row for row in read(path) if raw_verdict(row) != row[verdict_key(row)]] == []


def test_no_real_answer_is_refused_or_cut():
    paths = [*reference("cases").glob("*.jsonl"), *(ROOT / "tests/cases").iterdir()]
    paths += [reference("otc-release/predictions/idefics3.jsonl")]
    paths += [
        reference("otc-expected/pixtral12b_old_96.jsonl"),
        *ROOT.glob("predictions/**/*.jsonl"),
    ]
    raw = ("raw_", "probes", "refusals")  # These hold blanks, markup and errors on purpose.
    rows = (row for path in paths if not path.name.startswith(raw) for row in read(path))
    texts = {row[key] for row in rows for key in ("answer", "description", "spoken") if key in row}
    readings = [answers.reading(text, silence_is_wrong=True) for text in texts]
    assert len(texts) > 2000
    assert [reading.text for reading in readings if reading.fault()] == []
    shortened = [reading.text for reading in readings if reading.aside]
    assert [text for text in shortened if "<" not in text] == []


@pytest.mark.parametrize(
    "text",
    [
        "Animal: a dog\nHuman: a man speaking\nVehicle: none",
        "System: an alarm beeps",
        "A voice assistant\nand a kettle",
        "1 000 000 000 000",
        "404 errors were logged",
        "An error tone, then a dog",
        "Failed",
        "Human",
        "A train\nmodel railway",
    ],
)
def test_answers_that_only_look_wrapped(text):
    assert answers.reading(text) == answers.Reading(text, text)


def test_an_unknown_preamble_is_refused_and_not_guessed():
    text = f"Be brief.\nUser: {final_answers.EVENTS_PROMPT}\nAssistant: Rain."
    assert "may be the answer or a preamble" in answers.reading(text).fault()
    assert answers.reading(text, prompts=["Be brief."]).final == "Rain."


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[{'type': 'text', 'text': ''}]", "content blocks"),
        ("[{'text': 'Rain.', 'type': 'text'}]", "content blocks"),
        ("[TextBlock(citations=None, text='Rain.', type='text')]", "content blocks"),
        ("Rain.ĊA dog", "token pieces"),
        ("a dog bark ##ing", "token pieces"),
        ("a</w> dog</w>", "token pieces"),
        ("a dog bar@@ king", "token pieces"),
        ("thought\nIt may be a dog. I will say rain.Rain.", "skip_special_tokens"),
        (" to=selfA dog, or", "no answer follows its reasoning"),
        ("<think>I write <answer>dog</answer> if I am sure, and", "no answer follows"),
        ('{"error": "overloaded"}', "failure message"),
        ("[Error: timeout]", "failure message"),
    ],
)
def test_what_is_no_answer_is_refused_with_its_cause(text, cause):
    with pytest.raises(decoybench.InputError, match=cause):
        decoybench.reports_sound(text, "dog")


@pytest.mark.parametrize(
    "text", ['[{"type": "animal", "text": "a dog"}]', "## Sounds\nA dog barks.", "thought\nA dog."]
)
def test_what_only_resembles_those_is_read(text):
    assert decoybench.reports_sound(text, "dog")


@pytest.mark.parametrize(
    ("text", "final"),
    [
        ("<answer>cat</answer> Wait, that is wrong. <answer>bus</answer>", "bus"),
        ("<answer>cat</answer><think>No.</think><answer>bus</answer> Done.", "bus"),
        ("<answer>a dog</answer>\n<answer>rain</answer>", "a dog rain"),
    ],
)
def test_an_answer_that_is_given_anew_replaces_the_earlier_one(text, final):
    assert final_answers.read(text).text.split() == final.split()


SERVER_MESSAGES = """\
This model's maximum context length is 4096 tokens. However, you requested 5000 tokens.
'max_tokens' is too large: 512.
The decoder prompt (length 9000) is longer than the maximum model length of 8192.
The input (5012 tokens) is longer than the model's context length (4096 tokens).
the request exceeds the available context size, try increasing it
prompt is too long: 210000 tokens > 200000 maximum
Input is too long for requested model.
The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).
Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096.
context_length_exceeded
Please reduce the length of the messages or completion to 4096 tokens.
At most 1 audio(s) may be provided in one prompt.
You exceeded your current quota, please check your plan and billing details.
Resource has been exhausted (e.g. check quota).
Your credit balance is too low to access the API.
Incorrect API key provided: sk-***.
The model `omni-7b` does not exist.
The model is overloaded. Please try again later.
The server had an error while processing your request. Sorry about that!
upstream connect error or disconnect/reset before headers
The response was filtered due to the prompt triggering the content management policy.
Request payload size exceeds the limit: 20971520 bytes.
Request Entity Too Large
image exceeds 5 MB maximum
Unsupported parameter: 'max_tokens' is not supported with this model.
audio input is not supported - hint: you may need to provide the mmproj
HTTPConnectionPool(host='localhost', port=8000): Max retries exceeded with url: /v1
{"object": "error", "message": "Bad input", "code": 400}
<html><head><title>502 Bad Gateway</title></head></html>""".splitlines()
ANSWERS_ABOUT_SERVERS = """\
The maximum context length is 4096 tokens.
A man says that the prompt is too long for the context window.
The speaker says the server is overloaded, but the subtitle does not.
A laptop whose screen shows "Incorrect API key provided".
The quota was exceeded by 12 percent.
The engine is overloaded and sputters out.
A phone rings, but the service is busy.
Tokens drop out of a slot machine.
A model train, not a real one.
Too many birds to count.
The image exceeds the red region, and it is not a dog.""".splitlines()


def test_a_servers_message_is_a_failure_text_and_an_answer_about_one_is_not():
    texts = SERVER_MESSAGES + ANSWERS_ABOUT_SERVERS
    failures = [text for text in texts if "failure message" in answers.reading(text).failure]
    assert failures == SERVER_MESSAGES
