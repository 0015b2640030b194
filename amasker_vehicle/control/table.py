"""The status as a table for people."""

from typing import Any

_HEADINGS = ("SEAT", "ZONE", "PRIVACY", "SII", "LEVEL", "FOCUS", "RELAY", "SOUND", "DOSE", "NOW", "HEARD BY")


def status_table(status: dict[str, Any]) -> str:
    seats = status["seats"]
    rows = [_HEADINGS, *(_row(name, seat) for name, seat in seats.items())]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    lines.append("")
    for name, seat in seats.items():
        if seat["reason"]:
            lines.append(f"{name} is {seat['privacy']}: {seat['reason']}")
        if seat["speak_softly"]:
            lines.append(f"the masker would drop if {name} spoke more softly")
        if seat["unaccepted"]:
            lines.append(f"{name} has not accepted {', '.join(seat['unaccepted'])}")
        if seat["intercom"]:
            lines.append(f"{name} is talking to the driver")
        if seat["relayed_to"]:
            lines.append(f"{name} is relayed to {', '.join(seat['relayed_to'])}")
        if seat["relay_limit"]:
            lines.append(f"{name} may be hard to hear: {seat['relay_limit']}")
        if not seat["occupied"] and status["vehicle"]["occupied"].get(name) is False:
            lines.append(f"{name} is empty by its seat sensor, so it gets no masker")
    lines += _media(status)
    lines += [f"warning: {warning}" for warning in status["warnings"]]
    if can := status["health"]["can"]:
        stale = [key for key, signal in can["signals"].items() if not signal["fresh"]]
        trouble = can["problem"] or (stale and f"no fresh {', '.join(stale)}")
        lines.append(f"vehicle, from {can['source']}: {trouble or 'all signals fresh'}")
    lines += [_versions(status), _summary(status)]
    return "\n".join(lines)


def _row(name: str, seat: dict[str, Any]) -> tuple[str, ...]:
    return (
        name,
        seat["zone"],
        seat["privacy"],
        "-" if seat["sii"] is None else f"{seat['sii']:.2f}",
        seat["level"],
        "on" if seat["focus"] else "off",
        f"{seat['relay_db']:+g} dB" if seat["relay"] else "off",
        seat["sound"] + "+bed" * seat["bed"],
        "-" if seat["dose_dba"] is None else f"{seat['dose_dba']:.0f} dBA",
        "speaking" if seat["speaking"] else "quiet" if seat["occupied"] else "empty",
        ", ".join(seat["heard_by"]) or "nobody",
    )


def _media(status: dict[str, Any]) -> list[str]:
    lines = []
    for name, media in status["media"].items():
        ducked = f", ducked at {', '.join(media['ducked_at'])}" if media["ducked_at"] else ""
        lines.append(
            (f"{name} is playing{ducked}" if media["playing"] else f"{name} is silent", media["problem"])
        )
    for name, uplink in status["uplinks"].items():
        on = "switched ON" if uplink["problem"] else "OPEN"
        state = f"{on} for {', '.join(uplink['seats'])}" if uplink["open"] else "closed"
        lines.append((f"the {name}'s uplink is {state}", uplink["problem"]))
    return [f"{state}: {problem}" if problem else state for state, problem in lines]


def _versions(status: dict[str, Any]) -> str:
    calibration = status["calibration"]
    known = filter(None, (calibration[key] for key in ("checksum", "vehicle", "made")))
    return f"release {status['release']}, calibration {' '.join(known) or 'unsaved'}"


def _summary(status: dict[str, Any]) -> str:
    health, speed_kph = status["health"], status["vehicle"]["speed_kph"]
    if health["not_playing"]:
        parts = [f"not playing: {health['not_playing']}"]
    else:
        parts = ["playing", f"load {health['load']:.0%}"]
    if health["shed"] != "nothing":
        parts.append(f"{health['shed']} left out")
    parts.append(f"{health['xruns']} xruns")
    parts.append("speed unknown" if speed_kph is None else f"{speed_kph:.0f} km/h")
    return ("MUTED, " if status["muted"] else "") + ", ".join(parts)
