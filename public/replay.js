// Uncovers a replay's scenes: one for each press, or at the pace of the run, slowed to what an audience can follow.
import "./keys.js";

const LEAST_MS = 900, MOST_MS = 4000, MS_A_LETTER = 12;
const scenes = [...document.getElementById("scenes").children];
const [play, back, next, all, place] = ["play", "back", "next", "all", "place"].map((id) => document.getElementById(id));
let shown, timer;

function show(count, plays = false) {
  shown = Math.max(1, Math.min(count, scenes.length));
  scenes.forEach((scene, number) => { scene.hidden = number >= shown; });
  scenes[shown - 1].scrollIntoView({ block: "nearest" });
  place.value = `${shown} / ${scenes.length}`;
  clearTimeout(timer);
  timer = plays && shown < scenes.length ? setTimeout(show, pauseAfter(shown - 1), shown + 1, true) : null;
  play.textContent = timer ? play.dataset.pause : play.dataset.play;
}

function pauseAfter(number) {
  const ms = scenes[number].innerText.length * MS_A_LETTER + Number(scenes[number + 1].dataset.ms);
  return Math.min(Math.max(ms, LEAST_MS), MOST_MS);
}

play.onclick = () => (timer ? show(shown) : show(shown % scenes.length, true));
back.onclick = () => show(shown - 1);
next.onclick = () => show(shown + 1);
all.onclick = () => show(scenes.length);
show(1);
