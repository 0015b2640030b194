// `demo --serve` only: drive the simulated car, and hear what one of its seats or the far end hears.

import { get, request } from "./api.js";
import { byId } from "./dom.js";
import { showNotes } from "./notices.js";
import { ask } from "./taps.js";
import { nameOf, t } from "./words.js";

const FRAME_BYTES = 4;
const LEAD_S = 0.12; // sound is queued this far ahead, to ride out the network and the simulator
const MOST_LEAD_S = 0.6;
const GAIN_PER_PA = 0.7; // the same at every seat and speed, so that levels can be compared

let listening = new AbortController();

export async function offerSimulation(cabin) {
  byId("simulation").hidden = !cabin.simulated;
  if (!cabin.simulated) return;
  byId("how").textContent = t("Listen at a seat, then tap one that speaks in another zone.");
  const [ears, speed, simulation] = [byId("ears"), byId("speed"), await get("simulation")];
  const seats = cabin.seats.map(({ name }) => new Option(nameOf(name), `ears/${encodeURIComponent(name)}`));
  ears.replaceChildren(ears.options[0], ...seats, ...(simulation.far_end ? [new Option(t("Far end"), "far-end")] : []));
  ears.onchange = () => {
    listening.abort();
    const { signal } = (listening = new AbortController());
    if (!ears.value) return;
    const stopped = () => {
      if (signal.aborted) return;
      ears.value = "";
      showNotes([{ text: t("The sound has stopped.") }]);
    };
    play(ears.value, simulation, signal).then(stopped, stopped);
  };
  speed.value = simulation.speed_kph;
  speed.oninput = () => ask(t("Speed"), "PUT", "simulation", { speed_kph: speed.valueAsNumber });
}

async function play(place, { rate, full_scale_pa }, signal) {
  const context = new AudioContext({ sampleRate: rate });
  const gain = new GainNode(context, { gain: GAIN_PER_PA * full_scale_pa });
  const limiter = new DynamicsCompressorNode(context, { threshold: -3, knee: 0, ratio: 20 });
  gain.connect(limiter).connect(context.destination);
  try {
    const response = await request("GET", `simulation/${place}`, undefined, signal);
    let nextS = 0;
    for await (const frames of wholeFrames(response)) {
      if (nextS > context.currentTime + MOST_LEAD_S) continue;
      if (nextS <= context.currentTime) nextS = Math.round((context.currentTime + LEAD_S) * rate) / rate;
      const source = new AudioBufferSourceNode(context, { buffer: stereo(frames, rate) });
      source.connect(gain);
      source.start(nextS);
      nextS += source.buffer.duration;
    }
  } finally {
    context.close();
  }
}

async function* wholeFrames(response) {
  const reader = response.body.getReader();
  let rest = new Uint8Array();
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const bytes = new Uint8Array(rest.length + part.value.length);
    bytes.set(rest);
    bytes.set(part.value, rest.length);
    const whole = bytes.length - (bytes.length % FRAME_BYTES);
    rest = bytes.slice(whole);
    if (whole) yield new DataView(bytes.buffer, 0, whole);
  }
}

function stereo(frames, rate) {
  const length = frames.byteLength / FRAME_BYTES;
  const buffer = new AudioBuffer({ numberOfChannels: 2, length, sampleRate: rate });
  for (const ear of [0, 1]) {
    const samples = buffer.getChannelData(ear);
    for (let frame = 0; frame < length; frame++) {
      samples[frame] = frames.getInt16(frame * FRAME_BYTES + 2 * ear, true) / 32767;
    }
  }
  return buffer;
}
