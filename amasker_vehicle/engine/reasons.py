"""Why privacy, a relay or a media input falls short. Inside, a reason is a code; words come at the edge."""

from collections.abc import Mapping
from dataclasses import dataclass, field

# The codes are stable: logs, the API and the page's translations use them.
WORDS = {
    # Nothing is masked.
    "muted": "the service is muted",
    "not_playing": "{cause}",
    # Nothing is masked at the driver.
    "reversing": "masking is paused while the car reverses",
    "warning_chime": "masking is paused so that the driver hears the car's warning",
    "siren": "masking is paused so that the driver hears a siren",
    "horn": "masking is paused so that the driver hears a horn",
    "beeps": "masking is paused so that the driver hears warning beeps",
    # Faults.
    "sensitivity_unknown": "the microphones' sensitivity is unknown; calibrate with a sound level meter",
    "microphones_silent": "no microphone hears anything",
    "microphone_silent": "the microphone on channel {channel} is silent",
    "loudspeakers_louder": "the loudspeakers are {gain_db} dB louder than calibrated",
    "loudspeakers_quiet": "the loudspeakers are silent, or much quieter than calibrated",
    "loudspeaker_quiet": "the loudspeaker on channel {channel} is silent, or much quieter than calibrated",
    "playback_order": "the sound card's playback channels are not in the order that was calibrated",
    "capture_order": "the sound card's capture channels are not in the order that was calibrated",
    "channel_order": (
        "the sound card's playback and capture channels are not in the order that was calibrated"
    ),
    "order_unknown": "the order of the sound card's channels cannot be checked",
    # One voice gets through.
    "shout": "this voice is too loud to hide, so it is let through",
    "media_learning": "the head unit's sound has only just begun, and cannot be told from speech yet",
    "ducked_for_safety": "the masker at {seat} is turned down for a safety sound",
    "masker_capped": "the masker at {seat} is at its level cap",
    "masker_behind": "the masker at {seat} does not cover this voice yet",
    # A relay.
    "relay_busy": "the relay is off, because the computer is too busy",
    "relay_fault": "the relay is off, because the loudspeakers do not sound as they were calibrated",
    "relay_checking": "the relay is paused while the loudspeakers are checked",
    "relay_howl": "the relay is turned down to prevent feedback",
    "relay_capped": "the relay is held down by the level cap",
    "relay_noise": "the road is too loud at the talker's microphone for a clear relay",
    "relay_spill": "the relay is held down to keep it from the other zones",
    "relay_feedback": "the relay is held down to prevent feedback",
    # A media input or an uplink.
    "reference_late": "it arrives later than its sound, so it cannot be cancelled from the microphones",
    "reference_unheard": "its sound has not been found at the microphones",
    "order_unchecked": "it is shut until the order of the sound card's channels has been checked",
}


@dataclass(frozen=True)
class Reason:
    code: str
    parameters: Mapping[str, str | int] = field(default_factory=dict, hash=False)

    @property
    def text(self) -> str:
        return WORDS[self.code].format_map(self.parameters)
