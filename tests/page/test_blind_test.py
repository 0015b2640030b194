import re

import soundfile
from playwright.sync_api import expect

from amasker_vehicle.hearing.levels import dba
from amasker_vehicle.simulation.speech import CLIPS


def test_the_demos_blind_test_names_its_sounds_only_at_the_end(cli, context, tmp_path):
    for clip in sorted(CLIPS.glob("*.opus"))[:6]:
        sound, rate_hz = soundfile.read(clip)
        soundfile.write(tmp_path / f"{clip.stem}.wav", sound[: round(0.7 * rate_hz)], rate_hz)
    options = "--set", "audio.rate=16000", "--speed", "0", "--speech", tmp_path, "--out", tmp_path / "out"
    done = cli("demo", "pi", "--blind-test", *options)
    assert done.returncode == 0 and "rain" not in done.stdout, done.stderr

    with context.new_page() as page:
        page.goto((tmp_path / "out/blind-test.html").as_uri())
        page.wait_for_function("[...document.querySelectorAll('audio')].every((each) => each.duration > 2)")
        for fields in ({".caught": "the, THE cat", "input": "4"}, {".said": "The cat sat."}):
            expect(page.locator("body")).not_to_contain_text("rain", use_inner_text=True)
            for selector, text in fields.items():
                page.locator(selector).evaluate_all("(all, text) => all.forEach((f) => f.value = text)", text)
            page.locator("button").click()
        expect(page.locator(".caught").first).not_to_be_editable()
        rows = [re.split("\t", row) for row in page.locator("tbody tr").all_inner_texts()]

    assert sorted(row[1] for row in rows) == ["airflow", "default", "no masker", "rain", "stream"]
    for number, sound, _, *answers in rows:
        masked, unmasked = (
            dba(soundfile.read(tmp_path / f"out/blind-{number}{end}.wav")[0][:, 0], 16_000)
            for end in ("", "-unmasked")
        )
        assert (masked > unmasked + 3) == (sound != "no masker") and answers == ["2 of 3", "4"]
