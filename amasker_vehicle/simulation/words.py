"""A speech recogniser as the listener. It needs the `words` extra, which is imported only when it is used."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import soxr

from ..errors import InputError, OperationError
from ..layout.names import resolve

# The smaller models give up sooner in noise, which would make a car look more private than it is.
DEFAULT_MODEL = "openai/whisper-small"

_RATE_HZ = 16_000
_LONGEST_S = 30
_PEAK = 0.5
_TOKENS_PER_S = 7  # twice brisk speech; in noise Whisper can repeat a phrase for as long as it is let


@dataclass(frozen=True)
class WordCount:
    """Counts add up, so that a figure over many sounds weighs each word alike."""

    spoken: int = 0
    right: int = 0
    errors: int = 0  # words changed, left out or added

    def __add__(self, other: "WordCount") -> "WordCount":
        return WordCount(self.spoken + other.spoken, self.right + other.right, self.errors + other.errors)

    @property
    def recovered(self) -> float:
        """The share of the spoken words that were got right. Common words give a few percent by chance."""
        return self.right / max(self.spoken, 1)

    @property
    def error_rate(self) -> float:
        return self.errors / max(self.spoken, 1)


class Recogniser:
    """Whisper, by its name on the Hugging Face hub or from a folder.

    "bfloat16" is faster than "float32" on a processor that has it, and much slower on any other.
    """

    def __init__(self, model: str = DEFAULT_MODEL, language: str = "en", precision: str = "float32") -> None:
        try:
            import jiwer
            import transformers

            transformers.logging.set_verbosity_error()
            transformers.logging.disable_progress_bar()
            self._whisper: Any = transformers.pipeline("automatic-speech-recognition", model, dtype=precision)
        except ImportError:
            raise OperationError(
                "counting words needs the `words` extra; in the project's folder: pip install '.[words]'"
            ) from None
        except (OSError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(
                f"the recogniser {model!r} cannot be loaded ({cause}); "
                f"give a Whisper model's folder, or its name such as {DEFAULT_MODEL}"
            ) from None
        if self._whisper.model.config.model_type != "whisper":
            raise InputError(f"{model!r} is not a Whisper model; give one such as {DEFAULT_MODEL}")
        self._align = jiwer.process_words
        self._options: dict[str, object] = {"num_beams": 1}
        settings: Any = self._whisper.model.generation_config
        multilingual = getattr(settings, "is_multilingual", False)
        codes = sorted(token.strip("<|>") for token in settings.lang_to_id) if multilingual else ["en"]
        code = resolve(language, codes, "language")
        if multilingual:
            self._options |= {"language": code, "task": "transcribe"}

    def transcribe(self, sound: np.ndarray, rate_hz: int) -> str:
        """One channel at any level, of at most 30 s."""
        seconds = len(sound) / rate_hz
        if seconds > _LONGEST_S:
            raise ValueError(f"a sound of {seconds:.1f} s is too long; Whisper takes {_LONGEST_S} s at most")
        if not sound.any():
            return ""
        scaled = (_PEAK * sound / np.abs(sound).max()).astype(np.float32)
        options = self._options | {"max_new_tokens": round(_TOKENS_PER_S * (seconds + 1))}
        heard = self._whisper(soxr.resample(scaled, rate_hz, _RATE_HZ), generate_kwargs=options)
        return heard["text"].strip()

    def compare(self, spoken: str, heard: str) -> WordCount:
        """Letter case, punctuation and the spelling of numbers do not count."""
        found = self._align(*map(self._whisper.tokenizer.normalize, (spoken, heard)))
        missed = found.substitutions + found.deletions
        return WordCount(found.hits + missed, found.hits, missed + found.insertions)

    def count(self, sounds: Sequence[np.ndarray], texts: Sequence[str], rate_hz: int) -> WordCount:
        """How much of each text is heard in its sound, summed."""
        pairs = zip(texts, sounds, strict=True)
        return sum(
            (self.compare(text, self.transcribe(sound, rate_hz)) for text, sound in pairs), WordCount()
        )
