"""Every margin that stands between an estimate and a promise. Shares are of power, unless a unit is named."""

from ..hearing.levels import pascals

# Privacy. Each makes a voice count for more, or its cover for less.

AIM_SHARE = 0.83  # of a level's SII, so that the swings from one phrase to the next stay under it
FAR_END_AIM_SHARE = 0.67  # of that again, since a slip turns the far end down and costs the caller words
VOICE_DB = 0.3, 0.8  # no microphone is at a listener's ear; with measured ears, and without
REFLECTED_VOICE_DB = 1.2  # more, behind a talker and past the next row, where reflections decide the level
FAR_END_SPILL = 1.4  # people change the paths to the other seats more than those to their own
ROAD_AT_EAR = 0.85  # of the microphones' noise: the roof lifts a diffuse field more than a head does
MEDIA_AT_EAR = 0.9  # of what the microphones bear out, which is a mean over the cabin
REFERENCE_AT_EAR = 0.6, 1.6  # the least and the most: a reference is known only at the microphones
RELAY_SPILL = 0.8  # of a voice's own power at an outsider's better ear, so a relay never doubles it
MEDIA_ECHO_BORNE_OUT = 0.6  # of the calibrated echo, for media to count in full: people absorb the rest
LOUD_WORD = 2.2  # over the voice's mean, before the masker rises with it: an SII of 0.11 over the aim
OPENING = 1.6  # over the voice, as a turn begins: its first word is loud, and is over before it is measured
COVER_LOST_DB = 3.0  # to a warning, before a seat counts as unmasked: an SII of 0.1
RELAY_SPILL_IN_A_LAPSE = 0.1  # of that spill, once a capped masker misses its level
FAR_END_IN_A_LAPSE = 0.5, 0.18  # its amplitude while the call is partial, and while it is exposed

# Hearing. Each makes a sound count for more, or a cap for less.

EAR_PATH_DB = 0.5, 4.5  # a loudspeaker over its calibration; with measured ears, and without
SEAT_TRAVEL_M = 0.12  # towards a loudspeaker that does not move with the seat
LIMITER_BURST_S = 0.1  # of the lasting power that it allows, which a loud syllable may borrow and pay back
LIMITER_HEADROOM = 1 / (1 + LIMITER_BURST_S)  # that power, so that no one second is over the cap
SYLLABLE_BURST_S = 0.1  # the same for a relay or a prompt, of its own share
PEAK_PA = pascals(103.0)  # 2 dB under 105 dB, for peaks between samples
PEAK_FEED = 0.7  # an amplitude, of full scale, for the same reason
UNKNOWN_LEVEL_CEILING = (
    0.02  # of full scale, while the microphones' sensitivity, and so every level, is unknown
)
UNTRUSTED_LOOP_CAP = 0.1  # of the caps, while the amplifier or the channel order may have changed
# Of a cap. The limiter would turn every masker down, so each source keeps clear of it by itself.
MASKER_CAP = 0.85
RELAY_MEAN_CAP, RELAY_PEAK_CAP = 0.56, 0.85  # the latter together with the masker
FAR_END_CAP = 0.1  # its loud syllables are not held down
PROMPT_CAP = 0.85  # of what the masker and the prompt itself leave, for the copy that lifts it
BESIDE_A_WARNING = 0.5  # of the road in each band, for other seats' maskers at an ear that must hear one
LEAST_ROOM = 0.05  # however much media take, so that a cue can still be heard

# Feedback.

LOOP_GAIN = 10 ** (-6 / 10)  # of the gain at which a relay's highest peak would ring
