"""verl's dataset, made to read the WAV files in the rows of `suite.dataset`.

    data.custom_cls.path=eval/plugins/verl_dataset.py data.custom_cls.name=WavDataset

verl 0.9.1 opens a row's pictures and videos, but hands a sound's path to the model's processor as
it is. The processor wants samples, so without this class verl leaves out every row with a sound.
"""

import wave
from typing import Any

import numpy
from verl.utils.dataset.rl_dataset import RLHFDataset


class WavDataset(RLHFDataset):  # type: ignore[misc]
    def _build_messages(self, example: dict[str, Any], key: str) -> Any:
        sounds = [_samples(path) for path in example.get(self.audio_key) or ()]
        return super()._build_messages({**example, self.audio_key: sounds}, key)

    def maybe_filter_out_long_prompts(self, dataframe: Any) -> Any:
        """Filter in this process. A class that verl loads from a file is broken in a worker."""
        self.num_workers = None
        return super().maybe_filter_out_long_prompts(dataframe)


def _samples(path: str) -> Any:
    """Return the samples of a WAV file, which must be as `suite.dataset` writes it."""
    with wave.open(path) as sound:
        if (sound.getframerate(), sound.getnchannels(), sound.getsampwidth()) != (16_000, 1, 2):
            raise ValueError(f"{path} is not 16 kHz mono sound with 16 bits. Convert it to that.")
        samples = numpy.frombuffer(sound.readframes(sound.getnframes()), "<i2")
    return samples.astype("float32") / 2**15
