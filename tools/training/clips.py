"""Synthesises the simulator's speech clips. Needs `pip install piper-tts huggingface_hub`.

Piper draws its own noise, so each run gives slightly different clips.
"""

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice

from amasker_vehicle.simulation.speech import CLIPS
from tools.command_line import argument_parser

RATE_HZ = 24_000
SENTENCES = {
    "en_GB-cori-high": [
        "I have not told anyone at work yet, but I am leaving at the end of March.",
        "The doctor wants to see me again on Thursday to go through the results.",
        "We should keep the birthday party a secret until her brother has landed.",
        "If the bank says yes, we could move into the house by the river this summer.",
        "Please do not mention the price while we are still in the car.",
    ],
    "en_US-john-medium": [
        "They offered forty thousand, and I think they would go higher if we waited.",
        "The spare key is under the blue flower pot behind the garden shed.",
        "My lawyer says that we should not sign anything before next Tuesday.",
        "I bought the ring last week, and it is hidden in my fishing jacket.",
        "Nobody else has seen these figures, so let us keep them between us.",
    ],
    "en_US-ljspeech-medium": [
        "The code for the side door is seven, three, eight, five.",
        "She asked me to choose between the job in Chicago and staying here.",
        "We are closing the northern office, but the staff do not know it yet.",
        "My father changed his will again, just before the holidays.",
        "Turn left after the bridge, and look for a yellow gate.",
    ],
}


def load_voice(model: str) -> PiperVoice:
    locale, name, quality = model.split("-")
    stem = f"{locale[:2]}/{locale}/{name}/{quality}/{model}"
    weights, config = (hf_hub_download("rhasspy/piper-voices", stem + end) for end in (".onnx", ".onnx.json"))
    return PiperVoice.load(weights, config)


def main() -> None:
    for model, sentences in SENTENCES.items():
        voice = load_voice(model)
        for number, sentence in enumerate(sentences, 1):
            speech = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(sentence)])
            speech = soxr.resample(0.7 * speech, voice.config.sample_rate, RATE_HZ)
            path = CLIPS / f"{model.split('-')[1]}-{number}.opus"
            with soundfile.SoundFile(
                path, "w", RATE_HZ, 1, "OPUS", format="OGG", compression_level=0.87
            ) as file:
                file.title = sentence
                file.write(speech)
            print(f"{path.name}: {len(speech) / RATE_HZ:.1f} s")


if __name__ == "__main__":
    argument_parser().parse_args()
    main()
