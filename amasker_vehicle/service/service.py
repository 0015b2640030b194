"""Puts the audio loop, the switches, the car and the API together."""

import asyncio
import logging
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from time import monotonic, time

from ..audio.device import Device, DeviceWithPcms
from ..audio.mixer_guard import MixerGuard
from ..audio.realtime import enter_realtime, keep_out_of_swap, release_spare_memory
from ..control.api import CabinApi
from ..control.endpoint import Endpoint
from ..control.gates import UnixGate
from ..control.media import media_statuses, uplink_statuses
from ..control.messages import CalibrationStatus, Status
from ..control.openapi import with_description
from ..control.server import serving
from ..control.store import Store, current_boot_id
from ..control.switchboard import Switchboard
from ..control.tcp import Tcp
from ..control.unix_socket import control_socket
from ..engine.controls import Controls
from ..engine.status import seat_statuses
from ..layout import ports
from ..vehicle.feed import state_json
from . import systemd
from .audio_loop import AudioLoop
from .collector import Collector
from .control_thread import ControlThread
from .dose import DailyDose
from .engines import Engines
from .gaps import Gaps, GapSelector
from .journal import Journal
from .page_server import PageServer
from .recording.api import recording_endpoint
from .recording.switch import RecordingSwitch
from .settings import Settings
from .state_lock import state_lock
from .vehicle_api import vehicle_endpoint
from .vehicle_links import VehicleLink

log = logging.getLogger(__name__)

_GIL_SLICE_S = 0.0002  # Python's default, 5 ms, would let a request hold up a whole period
_ROAD_SAVE_INTERVAL_S = 120  # a car's power is usually cut without warning


def run_service(
    settings: Settings,
    device: Device,
    vehicle: VehicleLink,
    *,
    socket: Path,
    state: Path,
    tcp: Tcp | None = None,
    reload: Callable[[], Settings] | None = None,
    simulator: Sequence[Endpoint] = (),
    on_page: Callable[[str], object] | None = None,
) -> None:
    """The calling thread, which must be the main one, becomes the audio thread.

    SIGTERM and SIGINT end the process. SIGHUP takes up the settings that `reload` gives.
    """
    layout = settings.layout
    with ExitStack() as stack:
        listener = stack.enter_context(control_socket(socket))
        stack.enter_context(state_lock(state))
        page = stack.enter_context(closing(PageServer(tcp, state, layout.branding))) if tcp else None
        gaps = Gaps(layout.audio.period_frames / layout.audio.rate)
        thread = stack.enter_context(ControlThread(GapSelector(gaps)))
        switchboard = Switchboard(layout, Store(state, layout, current_boot_id()))
        pcms = device if isinstance(device, DeviceWithPcms) else None
        device = mixer = stack.enter_context(closing(MixerGuard(device, layout.audio, settings.mixer)))
        if ports.pcms(layout) and not pcms:
            from ..audio.side_pcms import WithPcms  # needs the alsa extra

            device = pcms = stack.enter_context(closing(WithPcms(device, layout)))
        service = _Service(settings, state, switchboard, device, mixer, pcms, vehicle, page, thread, gaps)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: service.audio.stop())
        if reload:
            signal.signal(signal.SIGHUP, lambda *_: thread.start_soon(service.engines.reload(reload)))
        api = CabinApi(switchboard, service.status, simulated=bool(simulator))
        endpoints = [*api.endpoints(), vehicle_endpoint(vehicle), *simulator]
        recording = recording_endpoint(service.recording.turn, service.status)
        thread.enter(serving(with_description([*endpoints, recording]), listener, UnixGate()))
        log.info("listening at %s", socket)
        if page:
            thread.start(page.serve(with_description(endpoints), on_page))
        service.play()


class _Service:
    def __init__(
        self,
        settings: Settings,
        state: Path,
        switchboard: Switchboard,
        device: Device,
        mixer: MixerGuard,
        pcms: DeviceWithPcms | None,
        vehicle: VehicleLink,
        page: PageServer | None,
        thread: ControlThread,
        gaps: Gaps,
    ) -> None:
        self._live, self._mixer, self._pcms, self._page = device.live, mixer, pcms, page
        self._switchboard, self._vehicle, self._thread = switchboard, vehicle, thread
        self.audio = AudioLoop(settings.layout.audio, device, gaps, self._controls, self._after_write)
        self.engines = Engines(settings, state, self.audio, switchboard, mixer)
        self.recording = RecordingSwitch(self.engines, state)
        self._dose = DailyDose(state, settings.layout.seat_names, time())
        self._collector = Collector()
        self._release = version("amasker-vehicle")
        self._road_saved_s = 0.0
        self._switches = self._merged = switchboard.controls

    def play(self) -> None:
        log.info(
            "started: release %s, calibration %s", self._release, self.engines.settings.calibration.provenance
        )
        self._collector.loading("engine")
        self._thread.start(self._collector.run())
        self._thread.start(self._listen_to_car())
        self._thread.start(self._switchboard.keep_saving())
        self._thread.start(self.recording.keep_writing())
        self._thread.start(systemd.keep_informed(lambda: self.audio.turns, self._summary))
        self.engines.start()
        self._thread.start(Journal(monotonic()).keep(lambda: (self.status(), self.audio.report)))
        self._thread.start(self._dose.keep(lambda: self.audio.report))
        self._collector.loaded("engine")
        release_spare_memory()
        sys.setswitchinterval(_GIL_SLICE_S)
        if self._live:
            enter_realtime()
        else:
            keep_out_of_swap()
        systemd.notify("READY=1")
        try:
            self.audio.run()
        finally:
            systemd.notify("STOPPING=1")
            self.engines.save()
            self.recording.write_out()

    def status(self) -> Status:
        controls = replace(self._switchboard.controls, vehicle=self._vehicle.state)
        health = self.audio.health(self._vehicle.health())
        layout, report = self._switchboard.layout, self.audio.report
        seats = seat_statuses(layout, controls, report, health.not_playing or self._mixer.doubt)
        doses = dict(zip(seats, self._dose.doses_dba, strict=True))
        seats = {name: replace(seat, dose_dba=doses[name]) for name, seat in seats.items()}
        warnings = [*self._warnings(), *self._switchboard.warnings, *self._vehicle.warnings]
        warnings += self._dose.warnings
        problems = self._pcms.problems if self._pcms else {}
        media = media_statuses(layout, report, problems)
        uplinks = uplink_statuses(layout, controls, report, problems)
        return Status(
            seats,
            controls.muted,
            warnings,
            state_json(controls.vehicle),
            health,
            media,
            uplinks,
            release=self._release,
            calibration=CalibrationStatus(**asdict(self.engines.settings.calibration.provenance)),
        )

    def _summary(self) -> str:
        not_playing = self.audio.health(None).not_playing
        return "; ".join([f"not playing: {not_playing}" if not_playing else "playing", *self._warnings()])

    def _warnings(self) -> list[str]:
        """Those of the service's own parts."""
        own = [part.warning for part in (self.recording, self.engines, self._page) if part and part.warning]
        return [*own, *self.engines.settings.warnings, *self._mixer.warnings]

    def _controls(self) -> Controls:
        switches, vehicle = self._switchboard.controls, self._vehicle.state
        if switches is not self._switches or vehicle is not self._merged.vehicle:
            if vehicle.open_doors != self._merged.vehicle.open_doors:
                self._thread.start(self._switchboard.door_moved())
            self._switches, self._merged = switches, replace(switches, vehicle=vehicle)
        return self._merged

    def _after_write(self, audio_s: float) -> None:
        if self._pcms and (engine := self.engines.current):
            self._pcms.send(engine.uplinks)
        for button in self._vehicle.advance(audio_s):
            pressed = self._thread.start(self._switchboard.press(button))
            if not self._live:
                pressed.result()  # so that it takes effect at its own frame, however fast the audio comes
        if audio_s > self._road_saved_s + _ROAD_SAVE_INTERVAL_S:
            self._road_saved_s = audio_s
            self._thread.start(asyncio.to_thread(self.engines.save))

    async def _listen_to_car(self) -> None:
        while self._live and not self.audio.periods:  # a large DBC would delay the first sound
            await asyncio.sleep(0.02)
        self._collector.loading("vehicle")
        await self._vehicle.listen(
            on_button=lambda button: self._thread.start(self._switchboard.press(button)),
            on_loaded=lambda: self._collector.loaded("vehicle"),
        )
