/** In a team, a trail is this many rows long, and is not drawn ahead. */
const TRAIL = 40;

/** Draws an episode in metres, and returns the function that shows one of its rows. */
function drawField(svg, { pitch, every }, ticks, players, followed) {
  const radius = pitch.robot_radius ?? pitch.player_radius;
  const isSoccer = pitch.kind === "soccer";
  const isTeam = players.length > 1;
  const border = isSoccer ? 0.3 + radius : pitch.length / 10;
  const [halfLength, halfWidth] = [pitch.length / 2 + border, pitch.width / 2 + border];
  /** Metres in a unit of text. */
  const scale = Math.max(halfLength, 1.15 * halfWidth) / 280;
  svg.replaceChildren();
  set(svg, { viewBox: `${-halfLength} ${-halfWidth} ${2 * halfLength} ${2 * halfWidth}`, class: isTeam ? "team" : "" });
  // The world's y points left, which is up on the page.
  const world = add(svg, "g", { transform: "scale(1 -1)" });
  drawMarkings(world, pitch);

  const camera = isSoccer && add(world, "path", { class: "cone", d: sector(pitch.camera_range, pitch.camera_width) });
  for (const [cx, cy] of pitch.obstacles) add(world, "circle", { class: "obstacle", cx, cy, r: radius });
  if (pitch.target) {
    const target = add(world, "g", { class: "target", transform: `translate(${pitch.target})` });
    add(target, "circle", { r: 0.08 });
    add(target, "path", { d: "M-.14 0H.14M0 -.14V.14" });
  }
  const moving = { robot: followed.pose, ...(pitch.ball_radius && { ball: mapValues(pitch.ball, floats) }) };
  const trails = Object.entries(moving).map(([thing, { x, y }]) => {
    const path = strokes(x, y, ticks, every);
    if (!isTeam) add(world, "path", { class: `trail ahead ${thing}`, d: path.join("") });
    return [add(world, "path", { class: `trail ${thing}` }), path];
  });

  const showPlayers = players.map((player) => drawPlayer(world, player, pitch, radius, player === followed));
  const ball = add(world, "g", { "data-thing": "ball" });
  if (moving.ball) add(ball, "circle", { class: "ball-body", r: Math.max(pitch.ball_radius, 3.5 * scale) });
  const sighted = moving.ball && followed.pose.sees_ball;
  if (sighted) add(ball, "circle", { class: "halo", r: 2.2 * pitch.ball_radius });
  const caption = add(svg, "text", {
    "font-size": 12,
    transform: `translate(${-pitch.length / 2} ${halfWidth - 10 * scale}) scale(${scale})`,
  });
  const goals = mapValues(pitch.goals, floats);
  const board = goals.for && add(svg, "text", { class: "board", transform: `translate(0 ${24 * scale - halfWidth}) scale(${scale})` });
  const showTags = isTeam ? players.map((player) => drawTag(svg, player, radius, scale)) : [];

  return (row, violating) => {
    for (const show of [...showPlayers, ...showTags]) show(row, violating);
    const now = mapValues(followed.pose, (column) => column[row]);
    if (board) board.textContent = `${goals.for[row]} – ${goals.against[row]}`;
    if (camera) set(camera, { transform: `translate(${now.x} ${now.y}) ${turned(now.heading + now.pan)}` });
    const unseen = now.sees_ball === 0 && !isTeam;
    if (moving.ball) set(ball, { transform: `translate(${moving.ball.x[row]} ${moving.ball.y[row]})`, class: unseen ? "unseen" : "" });
    if (sighted) {
      ball.lastChild.style.display = now.sees_ball ? "" : "none";
      caption.textContent = `ball ${now.sees_ball ? "" : "not "}seen${isTeam ? ` by ${followed.name}` : ""}`;
    }
    for (const [trail, path] of trails) {
      const drawn = path.slice(isTeam ? Math.max(0, row - TRAIL) : 0, row + 1).join("");
      set(trail, { d: drawn.replace(/^L/, "M") });
    }
  };
}

const turned = (angle) => `rotate(${(angle * 180) / Math.PI})`;

const stateOf = ({ pose, labels, doing }, row) => (pose.removed?.[row] ? "removed" : labels[doing[row]]);

function drawPlayer(world, player, pitch, radius, isFollowed) {
  const figure = add(world, "g", { "data-thing": "robot", class: player.ours ? "ours" : "theirs" });
  figure.classList.toggle("followed", isFollowed);
  if (pitch.reach) add(figure, "circle", { class: "reach", r: pitch.reach });
  const body = add(figure, "rect", { class: "body", x: -radius, width: 2 * radius, rx: radius });
  add(figure, "path", { class: "heading", d: "M.8 0L-.55 .55L-.25 0L-.55 -.55Z", transform: `scale(${radius})` });
  const head = player.pose.pan && add(figure, "circle", { class: "head", cx: radius, r: 0.3 * radius });
  return (row, violating) => {
    const { x, y, heading, pan, removed, dive = 0 } = mapValues(player.pose, (column) => column[row]);
    set(figure, { transform: `translate(${x} ${y}) ${turned(heading)}` });
    figure.classList.toggle("violating", violating && player.ours);
    figure.classList.toggle("removed", Boolean(removed));
    set(body, { y: Math.min(0, dive) - radius, height: 2 * radius + Math.abs(dive) });
    if (head) set(head, { transform: turned(pan) });
  };
}

/** Who it is and the start of its state: over our players and under theirs, since they often meet. */
function drawTag(svg, player, radius, scale) {
  const tag = add(svg, "g", { class: `tag ${player.ours ? "ours" : "theirs"}` });
  const [name, state] = (player.ours ? [-15, -4] : [10, 21]).map((y) => add(tag, "text", { y }));
  name.textContent = player.name;
  return (row) => {
    const [x, y] = [player.pose.x[row], player.pose.y[row] + (player.ours ? radius : -radius)];
    set(tag, { transform: `translate(${x} ${-y}) scale(${scale})` });
    state.textContent = stateOf(player, row)?.split(/ \/ |_and_/)[0] ?? "";
  };
}

function drawMarkings(world, pitch) {
  const { length, width, area_depth, area_width, goal_width } = pitch;
  const box = (parent, kind, x, across, along) =>
    add(parent, "rect", { class: kind, x, y: -across / 2, width: along, height: across });
  box(world, "grass", -length / 2, width, length);
  box(world, pitch.walls ? "marking wall" : "marking", -length / 2, width, length);
  if (pitch.kind !== "soccer") return;
  add(world, "path", { class: "marking", d: `M0 ${-width / 2}v${width}` });
  add(world, "circle", { class: "marking", r: Math.min(length, width) / 10 });
  for (const side of [-1, 1]) {
    const end = add(world, "g", { transform: `scale(${side} 1)` });
    box(end, "marking", length / 2 - area_depth, area_width, area_depth);
    box(end, side > 0 ? "goal attacked" : "goal", length / 2, goal_width, 0.25);
  }
}

/** Two arcs, since one cannot close a full circle. */
function sector(range, angle) {
  const [x, y] = [range * Math.cos(angle / 2), range * Math.sin(angle / 2)];
  const arc = `A${range} ${range} 0 0 1`;
  return `M0 0L${x} ${-y}${arc} ${range} 0${arc} ${x} ${y}Z`;
}
