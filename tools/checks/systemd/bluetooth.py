"""The recipe for a Bluetooth call, on the suite's own PipeWire and WirePlumber, with nobody logged in.

A container has no adapter. So WirePlumber's Bluetooth monitor is handed the two nodes of a call, and the
radio behind them is swapped for plain streams. Its rules and its linking are the real ones.
"""

import json
import time

from .container import Container, wait_for
from .service import SETTINGS, Findings, Unit

PACKAGES = "pipewire", "pipewire-alsa", "wireplumber", "libspa-0.2-bluetooth", "bluez"
_RECIPE = f"""
DEBIAN_FRONTEND=noninteractive apt-get -qy install --no-install-recommends {" ".join(PACKAGES)}
useradd --system --create-home --home-dir /var/lib/pipewire --gid pipewire --groups audio,bluetooth pipewire
cd /srv/checkout/config/media
cp pipewire.service wireplumber.service /etc/systemd/system
install -D -m 644 reach-pipewire.conf /etc/systemd/system/amasker-vehicle.service.d/pipewire.conf
install -D -m 644 pipewire.conf /etc/pipewire/pipewire.conf.d/60-amasker-vehicle.conf
cat asound-pipewire.conf >>/etc/asound.conf
install -D -m 644 wireplumber-0.5.conf /etc/wireplumber/wireplumber.conf.d/60-amasker-vehicle.conf
if [ -d /usr/share/wireplumber/main.lua.d ]; then
    rm -r /etc/wireplumber/wireplumber.conf.d
    install -D -m 644 wireplumber-0.4-main.lua /etc/wireplumber/main.lua.d/60-amasker-vehicle.lua
    install -D -m 644 wireplumber-0.4-bluetooth.lua /etc/wireplumber/bluetooth.lua.d/60-amasker-vehicle.lua
fi
"""
_MONITOR = "usr/share/wireplumber/scripts/monitors/bluez.lua"
_A_CALL = """
LocalNode = function(_, properties)
  local unused = Json.Object { ["node.autoconnect"] = false }
  local ends = { ["capture.props"] = unused, ["playback.props"] = unused }
  local side = properties["factory.name"]:find("source") and "playback.props" or "capture.props"
  properties["factory.name"] = nil
  ends[side] = Json.Object(properties)
  local module = LocalModule("libpipewire-module-loopback", Json.Object(ends):get_data(), {})
  return { module = module, activate = function() end }
end
phone = { properties = { ["spa.object.id"] = "0" } }
function phone:get_managed_object(id) return self[id] end
function phone:store_managed_object(id, node) self[id] = node end
Core.timeout_add(3000, function()
  for id, side in ipairs(monitor and { "source", "sink" } or {}) do
    local properties = { ["api.bluez5.profile"] = "headset-audio-gateway", ["api.bluez5.address"] = "phone" }
    createNode(phone, id, "Node", "api.bluez5.sco." .. side, properties)
  end
end)
"""
_FROM_PHONE, _TO_PHONE = "bluez_input.phone.1", "bluez_output.phone.2"
_CALL = '\n[call]\nfar_end = { pcm = "cabin_far_end" }\nuplink = { pcm = "cabin_uplink" }\n'


def route_a_call(container: Container, unit: Unit) -> Findings:
    container(_RECIPE)
    with (container.root / _MONITOR).open("a") as monitor:
        monitor.write(_A_CALL)
    container("systemctl daemon-reload; systemctl enable --now pipewire")
    version = container("wireplumber --version").split()[-1]
    wanted = {(_FROM_PHONE, "cabin-far-end"), ("cabin-uplink", _TO_PHONE)}
    routed = wait_for(lambda: {link for link in _links(container) if "bluez" in str(link)} == wanted, 60)
    yield f"WirePlumber {version} links a call to the service's nodes alone", routed

    default = container("PIPEWIRE_RUNTIME_DIR=/run/pipewire pw-metadata 0 default.audio.sink")
    yield "whatever else plays goes to cabin-music", '"cabin-music"' in default

    container.write(f"{SETTINGS}/car.toml", container(f"cat {SETTINGS}/car.toml") + _CALL)
    unit.restart("--audio sim")
    reached = wait_for(lambda: any(source == "cabin-far-end-service" for source, _ in _links(container)))
    yield "the service reaches the system's PipeWire", reached

    container("systemctl stop amasker-vehicle")
    container("sed -i 's/= cabin-/= other-/' /etc/pipewire/pipewire.conf.d/*; systemctl restart pipewire")
    wait_for(lambda: "other-music" in _dump(container))
    time.sleep(15)
    yield "without those nodes, the call is linked to no other", "bluez" not in str(_links(container))


def _dump(container: Container) -> str:
    result = container.run("PIPEWIRE_RUNTIME_DIR=/run/pipewire timeout 20 pw-dump 2>/dev/null")
    return "[]" if result.returncode else result.stdout


def _links(container: Container) -> set[tuple[str, str]]:
    """By the names of their nodes."""
    objects = {
        each["id"]: each.get("info") or {} for each in json.JSONDecoder().raw_decode(_dump(container))[0]
    }
    ends = [
        (each["output-node-id"], each["input-node-id"])
        for each in objects.values()
        if "input-node-id" in each
    ]
    return {(objects[one]["props"]["node.name"], objects[other]["props"]["node.name"]) for one, other in ends}
