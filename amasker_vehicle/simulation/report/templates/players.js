// One seat plays at a time, and the next one takes over at the same moment of the ride.
const players = [...document.querySelectorAll("audio")];
for (const player of players) {
  player.addEventListener("play", () => {
    for (const other of players) {
      if (other !== player && !other.paused) {
        other.pause();
        player.currentTime = other.currentTime;
      }
    }
  });
  player.addEventListener("timeupdate", () => {
    const now = `${(100 * player.currentTime) / player.duration}%`;
    player.closest("details").style.setProperty("--now", now);
  });
}
