// The service's API. A token arrives once, after the # of the page's address, which no server or log sees.

const SILENCE_MS = 1000; // ten missed statuses
const ANSWER_MS = 5000;
const RETRY_MS = 500;
const DEADLINE_S = 3; // a change is made within this, or never

let clockAheadS = 0; // the service's, of the page's

function takeToken() {
  const token = location.hash.match(/^#token=(.+)/)?.[1];
  if (!token) return;
  localStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname + location.search);
}

takeToken();
addEventListener("hashchange", () => {
  takeToken();
  location.reload();
});

export const pause = (ms = RETRY_MS) => new Promise((resume) => setTimeout(resume, ms));
export const seatRoute = (name) => `seats/${encodeURIComponent(name)}`;
export const zoneRoute = (name) => `zones/${encodeURIComponent(name)}`;

// A refusal is thrown with its status, code and parameters.
export async function request(method, route, body, signal = AbortSignal.timeout(ANSWER_MS)) {
  const headers = { "Content-Type": "application/json" };
  if (localStorage.token) headers.Authorization = `Bearer ${localStorage.token}`;
  const response = await fetch(`v1/${route}`, { method, headers, signal, body: JSON.stringify(body) });
  if (response.ok) return response;
  const { error, ...coded } = await response.json();
  throw Object.assign(new Error(error), coded, { text: error, status: response.status });
}

export async function get(route, signal) {
  return (await request("GET", route, undefined, signal)).json();
}

// The service refuses a change that comes late, or that would expose a seat which is not in `mayExpose`.
export async function change(method, route, body, mayExpose = []) {
  const query = new URLSearchParams({ deadline_s: performance.now() / 1000 + clockAheadS + DEADLINE_S });
  for (const seat of mayExpose.length ? mayExpose : [""]) query.append("may_expose", seat);
  const deadline = pause(1000 * DEADLINE_S);
  try {
    return await (await request(method, `${route}?${query}`, body)).json();
  } catch (error) {
    if (!error.status) await deadline; // until then, it may yet be made
    throw error;
  }
}

// Calls onCabin at each connection, then onStatus for each status, and onLost whenever they stop.
export async function follow({ onCabin, onStatus, onLost }) {
  for (;;) {
    const link = new AbortController();
    let watchdog;
    const waitAtMost = (ms) => {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => link.abort(), ms);
    };
    try {
      waitAtMost(ANSWER_MS);
      onCabin(await get("cabin", link.signal));
      waitAtMost(ANSWER_MS);
      for await (const status of events(await request("GET", "events", undefined, link.signal))) {
        waitAtMost(SILENCE_MS);
        clockAheadS = status.clock_s - performance.now() / 1000;
        onStatus(status);
      }
      onLost({});
    } catch (error) {
      console.warn(error);
      onLost(error);
    }
    link.abort();
    await pause();
  }
}

// EventSource cannot send a token. Of the events that arrive together, only the newest matters.
async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const whole = (unfinished + part.value).split("\n\n");
    unfinished = whole.pop();
    if (whole.length) yield JSON.parse(whole.at(-1).slice("data:".length));
  }
}
