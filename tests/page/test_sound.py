"""From a tap on the page, through the real service, to the sound in the simulated car."""

import re
import signal
import subprocess

import numpy as np
from playwright.sync_api import expect
from scipy.signal import coherence, correlate

from amasker_vehicle.calibration.file import save_calibration
from amasker_vehicle.hearing.levels import dba
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation.cabin import Cabin, exact_calibration
from amasker_vehicle.simulation.car import SimulatedCar
from amasker_vehicle.simulation.device import TalkingCar
from amasker_vehicle.simulation.live_head_unit import LiveHeadUnit
from amasker_vehicle.simulation.script import conversation
from amasker_vehicle.simulation.speech import find_voices, read_speech

from ..service.conftest import PATIENCE_S, eventually
from .conftest import button, seat

RATE_HZ, FAR_END, UPLINK = 48_000, 6, 8
WIRING = ("audio.playback_channels=9", f"call.far_end.channels={FAR_END}", f"call.uplink.channels={UPLINK}")
CALLER = 2


def address(log):
    return eventually(lambda: re.search(r"http://\S+", log()))[0]


def test_a_tap_hides_a_talker_and_a_lost_connection_withdraws_the_claim(start_service, open_page, cabin):
    service = start_service("--http", "0")
    page = open_page(address(lambda: service.log))
    car = TalkingCar(cabin, conversation(["rear_left"]), speed_kph=30)
    unmasked = service.play(2, car)
    expect(seat(page, "Rear left")).to_contain_text("Open")
    expect(seat(page, "Rear left").locator(".voice")).to_be_visible()

    seat(page, "Rear left").click()
    expect(page.get_by_text("Replies stay audible from: Rear right")).to_be_visible()
    at_driver = slice(0, 2)
    onset, settled = (service.play(seconds, car)[:, at_driver].std() for seconds in (0.08, 4))
    assert onset > settled / 3 > 30 * unmasked[:, at_driver].std()
    expect(seat(page, "Rear left")).to_contain_text("Private")

    service.process.send_signal(signal.SIGSTOP)  # the connection stays open, but nothing comes
    expect(page.get_by_role("alert")).to_contain_text("Connection lost")
    expect(seat(page, "Rear left")).to_contain_text("Unknown")
    expect(page.locator("[data-kind=private]")).to_have_count(0)
    service.process.send_signal(signal.SIGCONT)
    service.play(0.1, car)
    expect(seat(page, "Rear left")).to_contain_text("Private")
    expect(page.get_by_role("alert")).to_be_hidden()

    page.get_by_role("switch", name="Mute").click()
    button(page, "Confirm").click()
    expect(seat(page, "Rear left")).to_contain_text("The sound is muted")
    assert np.abs(service.play(0.2, car)[4800:]).max() < settled / 100


class Phone(LiveHeadUnit):
    """Notes the far end as it is sent, and what the loudspeakers give at the ears."""

    def __init__(self, car):
        super().__init__(car, {"call": None})
        self.car, self.sent, self.ears_pa = car, [], []

    def read(self):
        period = super().read()
        self.sent.append(period[:, FAR_END])
        self.ears_pa.append(self.car.heard.playback.ears + self.car.heard.noise.ears)
        return period

    def listen(self, service, seconds):
        """The far end, the (seat, ear, frame) pascals, and the uplink."""
        self.sent, self.ears_pa = [], []
        uplink = service.play(seconds, self)[:, UPLINK]
        return np.concatenate(self.sent), np.concatenate(self.ears_pa, -1), uplink


def share(source, heard):
    """How much of what is heard from 300 to 3400 Hz is the source, as a mean coherence from 0 to 1."""
    lag = np.abs(correlate(heard, source)[len(source) - 1 :][: RATE_HZ // 5]).argmax()
    hz, shares = coherence(source[: len(source) - lag], heard[lag:], RATE_HZ, nperseg=2048)
    return shares[(hz > 300) & (hz < 3400)].mean()


def test_a_call_goes_from_a_tap_to_the_callers_ears_and_the_uplink(start_service, open_page, tmp_path):
    cabin = Cabin(load_layout("pi", WIRING))
    save_calibration(tmp_path / "wired", cabin.layout, exact_calibration(cabin))
    options = [f"--set={setting}" for setting in WIRING]
    service = start_service("--http", "0", "--calibration", tmp_path / "wired", *options)
    service.audio = cabin.layout.audio
    page, phone = open_page(address(lambda: service.log)), Phone(SimulatedCar(cabin.occupied(), 50))
    caller_pa, driver_pa = (read_speech(find_voices()[voice][0], RATE_HZ, longest_s=2) for voice in (0, 1))

    def assert_no_call():
        phone.car.say("rear_left", caller_pa[: RATE_HZ // 2])
        far_end, ears_pa, uplink = phone.listen(service, 1)
        assert not uplink[RATE_HZ // 10 :].any() and share(far_end, ears_pa[CALLER, 0]) < 0.1

    assert_no_call()
    button(page, "Rear left settings").click()
    page.get_by_role("switch", name="Call").click()
    expect(page.locator("#waiting")).to_contain_text("In a call")

    far_end, ears_pa, uplink = phone.listen(service, 5)
    shares = [max(share(far_end, ear_pa) for ear_pa in seat_pa) for seat_pa in ears_pa]
    assert shares.pop(CALLER) > 0.65 and max(shares) < 0.1
    assert dba(ears_pa[CALLER], RATE_HZ).max() > 62 and uplink.std() < far_end.std() / 30
    expect(page.locator("#settings .verdict")).to_have_text("Private")
    expect(page.locator("#settings .hearers")).to_have_text("Heard by: Far end")

    uplinks = {}
    for name, speech_pa in (("rear_left", caller_pa), ("driver", driver_pa)):
        phone.car.say(name, speech_pa)
        uplinks[name] = phone.listen(service, 2.4)[2][: len(speech_pa)]
    assert share(caller_pa, uplinks["rear_left"]) > 0.5
    assert uplinks["driver"].std() < uplinks["rear_left"].std() / 30

    button(page, "End call").click()
    button(page, "Confirm").click()
    expect(page.locator("#waiting")).to_be_empty()
    assert_no_call()


NOTE_PLAYED_POWER = """
window.powers = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when) {
  const samples = this.buffer.getChannelData(0);
  powers.push([this.buffer.duration, samples.reduce((sum, sample) => sum + sample ** 2, 0) / samples.length]);
  start.call(this, when);
};
"""


def test_the_demo_plays_what_a_seat_and_the_far_end_hear(command, open_page, tmp_path):
    def quietest_db(speed_kph):
        page.get_by_label("Speed").fill(str(speed_kph))
        expect(page.locator("#summary")).to_contain_text(f" {speed_kph} km/h")
        page.evaluate("powers.length = 0")
        eventually(lambda: page.evaluate("powers.reduce((sum, [seconds]) => sum + seconds, 0)") > 2)
        seconds, powers = np.transpose(page.evaluate("powers"))
        return 10 * np.log10(np.percentile(powers[seconds.cumsum() > 1], 20))

    words = [command, "demo", "--serve", "0", "--no-browser", "--play", "call"]
    with (tmp_path / "log").open("w") as log, subprocess.Popen(words, stderr=log) as demo:
        try:
            page = open_page(address((tmp_path / "log").read_text), script=NOTE_PLAYED_POWER)
            button(page, "Menu").click()
            page.get_by_label("Listen at").select_option("Rear right")  # who is the last to speak
            assert -80 < quietest_db(0) < quietest_db(140) - 10
            page.get_by_label("Listen at").select_option("Far end")
            eventually(lambda: page.evaluate("powers.at(-1)[1]") == 0)  # nobody has the call
        finally:
            demo.terminate()
        assert demo.wait(PATIENCE_S) == 0
