"""Language models: tokens, logits, generated text and embeddings."""

import json
import numbers
import os
import secrets
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tensordojo import _core
from tensordojo._core import Error
from tensordojo._options import parse_integer, parse_name, parse_options, parse_path

Prompt = str | Sequence[Mapping[str, Any]]


class LanguageModel:
    """A checkpoint that is compiled for this machine, or found in the cache.

    Any thread may use it, and texts that are generated at the same time share each step.

    Args:
        model: A Hugging Face folder, a name on the hub, or a GGUF file.
        weights: `int8` or `int4`, to round its matrices to that.
        threads: The most threads for a call; by default the cores that the process may use.
        target: A built-in target's name, or the path of a target file.
        group: How many weights share a scale; by default 64 for `int8` and 32 for `int4`.
        cache: `f16` or `f32`, for keys and values; by default `f16` if the weights are quantised.
        context: The most tokens of a sequence; by default all that the model allows.
    """

    def __init__(
        self,
        model: str | os.PathLike[str],
        weights: str | None = None,
        threads: int | None = None,
        target: str | os.PathLike[str] = "host",
        *,
        group: int | None = None,
        cache: str | None = None,
        context: int | None = None,
    ) -> None:
        options = parse_options(
            sizes=None,
            typical=None,
            threads=threads,
            target=target,
            strict=False,
            name=None,
            kernel=None,
            seed=0,
        )
        self._model = _core.open_language_model(
            parse_path("model", model),
            options,
            "" if weights is None else parse_name("weights", weights),
            0 if group is None else parse_integer("group", group, least=1),
            "" if cache is None else parse_name("cache", cache),
            0 if context is None else parse_integer("context", context, least=1),
        )
        for warning in self._model.warnings:
            warnings.warn(warning, RuntimeWarning, stacklevel=2)

    def __repr__(self) -> str:
        return f"<tensordojo.LanguageModel {self._model.name}>"

    @property
    def weight_bytes(self) -> int:
        """The size of the weights as they are held."""
        return self._model.weight_bytes

    @property
    def context(self) -> int:
        """The most tokens of a sequence."""
        return self._model.context

    def encode(self, text: Prompt) -> list[int]:
        """A text's tokens, with no special token added; or the prompt for a list of messages."""
        if isinstance(text, str):
            return self._model.encode(_valid_text("the text", text))
        return self._prompt(text)

    def decode(self, ids: Iterable[int]) -> str:
        """The text of some tokens, special ones too."""
        return self._model.decode(_tokens(ids))

    def logits(self, ids: Iterable[int]) -> NDArray[np.float32]:
        """For each token, the logits of the next: `f32[len(ids), vocabulary]`.

        An encoder gives each token's last hidden state instead.
        """
        outputs: NDArray[np.float32] = self._model.outputs(_tokens(ids))
        return outputs.reshape(-1, self._model.output_width)

    def embed(self, texts: str | Iterable[str], *, truncate: bool = False) -> NDArray[np.float32]:
        """An encoder's vector for a text, or a row for each of several.

        A text that is longer than the model takes is an error, unless `truncate` lets it be cut.
        """
        if isinstance(texts, str):
            vector: NDArray[np.float32] = self._model.embed(
                _valid_text("the text", texts), bool(truncate)
            )
            return vector
        rows = [self._model.embed(_valid_text("a text", text), bool(truncate)) for text in texts]
        return np.array(rows, np.float32).reshape(-1, self._model.output_width)

    def generate(
        self,
        prompt: Prompt,
        max_tokens: int = _core.USUAL_MAX_TOKENS,
        temperature: float = 0,
        **sampling: Any,
    ) -> str:
        """Continue a text, or reply to a list of messages. See `stream` for the arguments."""
        return "".join(self.stream(prompt, max_tokens, temperature, **sampling))

    def generate_many(
        self,
        prompts: Iterable[Prompt],
        max_tokens: int = _core.USUAL_MAX_TOKENS,
        temperature: float = 0,
        *,
        seed: int | None = None,
        **sampling: Any,
    ) -> list[str]:
        """As `generate` for each prompt, but several in each step. The seed rises by 1 for each."""
        if isinstance(prompts, str):
            raise Error("generate_many takes a list of prompts; use generate for one")
        request = _request(max_tokens, temperature, **sampling)
        first_seed = _seed(seed)
        sequences: list[int] = []
        try:
            for number, prompt in enumerate(prompts):
                own_seed = (first_seed + number) % 2**64
                sequences.append(self._model.start(request, self._prompt(prompt), own_seed))
            return ["".join(self._pieces(sequence)) for sequence in sequences]
        finally:
            for sequence in sequences:
                self._model.cancel(sequence)

    def stream(
        self,
        prompt: Prompt,
        max_tokens: int = _core.USUAL_MAX_TOKENS,
        temperature: float = 0,
        *,
        top_p: float = 1,
        top_k: int = 0,
        stop: str | Iterable[str] = (),
        seed: int | None = None,
        schema: Mapping[str, Any] | None = None,
    ) -> Iterator[str]:
        """The pieces of a generated text, as they come.

        Args:
            prompt: A text, which is continued with no chat template; or messages, each a dict with
                a `role` and a `content`.
            max_tokens: The most tokens to generate.
            temperature: 0 takes the likeliest token.
            top_p: Sample among the likeliest tokens that have this much probability.
            top_k: Sample among this many of the likeliest tokens, or with 0 among all.
            stop: The text ends before the first of these.
            seed: Picks the samples; by default they differ at each call.
            schema: A JSON schema that the text is held to.
        """
        request = _request(
            max_tokens, temperature, top_p=top_p, top_k=top_k, stop=stop, schema=schema
        )
        pieces = self._started(request, self._prompt(prompt), _seed(seed))
        # A bad request then fails here, and a stream that is dropped unread is still cancelled.
        next(pieces)
        return pieces

    def _prompt(self, prompt: Prompt) -> list[int]:
        if isinstance(prompt, str):
            return self._model.prompt_of_text(_valid_text("the prompt", prompt))
        if not isinstance(prompt, list | tuple):
            raise Error(f"a prompt is a text or a list of messages, not {prompt!r:.80}")
        return self._model.prompt_of_messages(_as_json("the messages", prompt))

    def _started(self, request: _core.Request, prompt: list[int], seed: int) -> Iterator[str]:
        sequence = self._model.start(request, prompt, seed)
        try:
            yield ""
            yield from self._pieces(sequence)
        finally:
            self._model.cancel(sequence)

    def _pieces(self, sequence: int) -> Iterator[str]:
        has_ended = False
        while not has_ended:
            text, has_ended = self._model.advance(sequence)
            if text:
                yield text


def _request(
    max_tokens: object,
    temperature: object,
    *,
    top_p: object = 1,
    top_k: object = 0,
    stop: str | Iterable[str] | None = (),
    schema: object = None,
) -> _core.Request:
    stops = [stop] if isinstance(stop, str) else stop or ()
    return _core.Request(
        parse_integer("max_tokens", max_tokens),
        _real("temperature", temperature),
        _real("top_p", top_p),
        parse_integer("top_k", top_k, bits=31),
        [_valid_text("a stop string", each) for each in stops],
        None if schema is None else _as_json("the schema", schema),
    )


def _seed(seed: object) -> int:
    return secrets.randbits(64) if seed is None else parse_integer("seed", seed, bits=64)


def _real(what: str, value: object) -> float:
    if not isinstance(value, numbers.Real):
        raise Error(f"{what} must be a number, not {value!r:.80}")
    return float(value)


def _tokens(ids: Iterable[int]) -> list[int]:
    if not isinstance(ids, Iterable):
        raise Error(f"expected a list of tokens, not {ids!r:.80}")
    return [parse_integer("a token", token, bits=31) for token in ids]


def _valid_text(what: str, text: object) -> str:
    if not isinstance(text, str):
        raise Error(f"{what} must be a str, not {text!r:.80}")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise Error(
            f"{what} is not valid UTF-8: it has a lone surrogate at {error.start}"
        ) from None
    return text


def _as_json(what: str, value: object) -> str:
    try:
        return _valid_text(what, json.dumps(value, ensure_ascii=False, allow_nan=False))
    except (TypeError, ValueError, RecursionError) as error:
        raise Error(f"{what} cannot be written as JSON: {error}") from None
