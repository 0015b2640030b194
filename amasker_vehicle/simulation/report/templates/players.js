// The players share one place in the ride. One plays at a time, and the next takes over from it, paused or not.
const players = [...document.querySelectorAll("audio")];
let leader = null;

for (const player of players) {
  player.addEventListener("play", () => {
    if (leader && leader !== player && !leader.ended) player.currentTime = leader.currentTime;
    lead(player);
  });
  player.addEventListener("seeking", () => lead(player));
  player.addEventListener("timeupdate", () => {
    const now = `${(100 * player.currentTime) / player.duration}%`;
    player.closest("details").style.setProperty("--now", now);
  });
}

function lead(player) {
  leader = player;
  for (const other of players) if (other !== player) other.pause();
}
