"""What the user can do about each error of a server or an adapter."""

import re

from .retries import BadQuestion, Failure, OutOfTokens, Unreachable

_ADD_CREDIT = "The account's credit is used up. Add credit, and run the same command again."
# An error that matches one of these regexes would meet every request, so it stops the run.
STOPS = {
    "insufficient_quota|credit balance is too low": _ADD_CREDIT,
    "quotaId.{0,80}PerDay": "The daily quota is used up. Run the same command again tomorrow.",
    "mm.processor.kwargs|trust.request.mm": (
        "Start vLLM with --trust-request-mm-kwargs, or pass --sound separate."
    ),
    r"vllm\[audio\]": "Install vllm[audio] on the server, and start it again.",
    "(?i)unsupported.{0,30}temperature|temperature.{0,30}(not support|unsupported)": (
        """Drop any --temperature, and pass --extra-body '{"temperature": null}'."""
    ),
    "max_tokens.{0,80}max_completion_tokens.{0,3} instead": (
        "Pass --preset openai, or --preset azure, which give the token cap that other name."
    ),
}
NO_SOUND = (
    "The model does not take this sound. Use a model that hears, or pass --sound none to run it "
    "as a deaf baseline."
)
NO_PICTURES = (
    "The model does not take these pictures. Use a model that sees, and check that the server has "
    "loaded its vision part."
)
NO_VIDEO = "The model does not take this video file. Pass --frames 8 to send pictures in its place."
MORE_CONTEXT = (
    "For whole answers, give the server a larger context and run the same command again, which "
    "asks only for these. Until then, a larger --max-tokens cannot help."
)
KEEP_THE_HISTORY = (
    "The model must be given every earlier turn with its media, and prompt_tokens must count them. "
    "If they do not fit, give it a larger context, or pass fewer --frames or a longer --stream."
)
MEND_THE_ERROR = "Mend what this error names, or wait if it will pass, and run the command again."
# An error that matches one of these regexes says why one request was refused.
REFUSALS = {
    r"^(Import|ModuleNotFound)Error\b": (
        "The adapter needs a package that it cannot import. Install that package, and run the same "
        "command again."
    ),
    r"(?i)audio( input)? is not supported|not support audio": NO_SOUND,
    r"(?i)image( input)? is not supported|not a multimodal model": NO_PICTURES,
    r"(?i)at most \d+ (image|audio|video)": (
        "The server limits the number of files in a request. Raise that limit (vLLM: "
        "--limit-mm-per-prompt), or lower --frames."
    ),
    r"(?i)context.(length|size|window)|max.model.len|max_\w*tokens.{0,30}(too large|must be)": (
        "The prompt and the token cap do not fit into the model's context. Give the server a "
        "larger context, or lower --max-tokens, or send fewer or smaller frames."
    ),
    r"^HTTP 413": (
        "The request is too large for the server. Send smaller pictures: for a clip, pass "
        "--frames N with --frame-format jpeg or --longest-side."
    ),
}
_SCORE_THE_REST = "score the other answers with a scorer's --allow-partial"
NO_ANSWER = (
    "The model's reply held no answer that can be scored. The same command asks for it again. If "
    f"the model repeats that reply, {_SCORE_THE_REST}."
)


def for_every_request(status: int, cause: str, text: str, *, has_key: bool) -> str:
    """Return the remedy for an HTTP error that every request would get, or "" for any other.

    `cause` is the error's message, and `text` is the whole body of the reply.
    """
    if remedy := _matching(STOPS, text):
        return remedy
    if status == 402:
        return _ADD_CREDIT
    if status in (401, 403) or (status == 400 and re.search(r"(?i)api[ _]key", cause)):
        sent = "The server does not accept the API key" if has_key else "No API key was sent"
        return f"{sent}. Put a valid key into an environment variable, and name it with --key-env."
    if status in (404, 405):
        return (
            "Check the name in --model, and the address in --base-url, which usually ends in /v1."
        )
    if 300 <= status < 400:
        return "Redirects are not followed. Give the final address as --base-url."
    return ""


def for_refusal(cause: str) -> str:
    """Return the remedy for an error whose words say why the request was refused, or ""."""
    return _matching(REFUSALS, cause)


def for_known_cause(failure: Failure) -> str:
    """Return the remedy for a failure if its cause is known, and else ""."""
    if failure.remedy:
        return failure.remedy
    if isinstance(failure, Unreachable):
        return "Check that the server is running, and that --base-url is its address."
    if isinstance(failure, OutOfTokens):
        return "The model used up its tokens before it answered. Pass a larger --max-tokens."
    if isinstance(failure, BadQuestion):
        return f"The service's filter would block this again, so {_SCORE_THE_REST}."
    if str(failure).endswith("timed out"):
        return "The server was too slow. Pass a larger --timeout, or fewer --workers."
    return for_refusal(str(failure))


def for_failure(failure: Failure) -> str:
    """Return the remedy for any failure of a question."""
    if remedy := for_known_cause(failure):
        return remedy
    if failure.transient:
        return (
            "Once the server or adapter has recovered, run the same command again, which asks only "
            f"what is missing. If it keeps failing, {_SCORE_THE_REST}."
        )
    return (
        "The same request would be refused again. Mend what the server names, or "
        f"{_SCORE_THE_REST}."
    )


def keep_smaller_cap(cap: int, first_cap: int) -> str:
    """Return the remedy for an adapter that has raised an error under a larger cap."""
    return (
        f"The adapter failed under the larger cap of {cap:,} tokens. Mend that error, or pass "
        f"--max-tokens {first_cap} to keep the answers that are cut off."
    )


def _matching(remedies: dict[str, str], text: str) -> str:
    """Return the remedy of the first regex that is found in a text, or ""."""
    return next((remedy for pattern, remedy in remedies.items() if re.search(pattern, text)), "")
