import numpy as np

from amasker_vehicle.service.recording.replay import Replay
from amasker_vehicle.simulation.device import TalkingCar
from amasker_vehicle.simulation.script import conversation

from .conftest import eventually

SETTINGS = (
    'media=[{name="radio", channels=[4, 5]}]',
    "call.far_end.channels=6",
    "call.uplink.pcm=no_such_pcm",
)


class CarWithRadio(TalkingCar):
    def read(self):
        capture = super().read()
        capture[:, 4:7] = self._rng.normal(0, 0.01, (len(capture), 3))
        return capture


def test_the_service_mixes_shows_and_replays_media_and_a_call(start_service, cabin, tmp_path):
    service = start_service(*(f"--set={setting}" for setting in SETTINGS))
    car = CarWithRadio(cabin, conversation(["rear_left"], start_s=0.3))
    service.play(2, car)  # until the order of the channels has been checked
    assert service.play(0.02, car).std() > 0.009
    service.ask("PUT", "/v1/recording", {"recording": True})
    service.ask("PATCH", "/v1/seats/rear_left", {"call": True})
    service.play(1.6, car)
    status = service.status()
    assert status["media"]["radio"]["playing"] and status["media"]["radio"]["ducked_at"] == ["rear_left"]
    assert status["uplinks"]["call"]["open"] and "no_such_pcm" in status["uplinks"]["call"]["problem"]
    assert "and any call" in status["warnings"][0]
    service.ask("PUT", "/v1/recording", {"recording": False})
    periods = list(Replay(tmp_path / "state/recording").periods())
    assert len(periods) > 150 and all(period.as_recorded for period in periods)
    assert np.ptp(periods[-1].playback) > 0


def test_the_simulated_car_plays_music_and_a_call_for_a_layout_with_no_inputs(start_service):
    service = start_service("--audio", "sim", "--play", "music", "--play", "prompt", "--play", "call")
    service.ask("PATCH", "/v1/seats/rear_left", {"call": True})
    eventually(lambda: service.status()["media"]["simulated music"]["ducked_at"] == ["rear_left"])
    status = service.status()
    assert status["media"]["simulated prompt"]["seats"] == ["driver"]
    sending = {"open": True, "seats": ["rear_left"], "problem": None}
    eventually(lambda: service.status()["uplinks"]["call"] == sending)  # once the channel order is checked
