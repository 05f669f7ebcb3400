/** Draws a soccer episode in metres, and returns the function that shows one of its rows. */
function drawField(svg, pitch, ticks) {
  const moving = mapValues(pitch.moving, floats);
  const radius = pitch.robot_radius;
  const border = 0.3 + radius;
  const [halfLength, halfWidth] = [pitch.length / 2 + border, pitch.width / 2 + border];
  svg.replaceChildren();
  set(svg, { viewBox: `${-halfLength} ${-halfWidth} ${2 * halfLength} ${2 * halfWidth}` });
  // The world's y points left, which is up on the page.
  const world = add(svg, "g", { transform: "scale(1 -1)" });
  drawMarkings(world, pitch);

  const camera = add(world, "path", { class: "cone", d: sector(pitch.camera_range, pitch.camera_width) });
  for (const [cx, cy] of pitch.obstacles) add(world, "circle", { class: "obstacle", cx, cy, r: radius });
  if (pitch.target) {
    const target = add(world, "g", { class: "target", transform: `translate(${pitch.target})` });
    add(target, "circle", { r: 0.08 });
    add(target, "path", { d: "M-.14 0H.14M0 -.14V.14" });
  }
  const trails = (pitch.ball_radius ? ["robot", "ball"] : ["robot"]).map((thing) => {
    const path = strokes(moving[`${thing}_x`], moving[`${thing}_y`], ticks);
    add(world, "path", { class: `trail ahead ${thing}`, d: path.join("") });
    return [add(world, "path", { class: `trail ${thing}` }), path];
  });

  const robot = add(world, "g", { "data-thing": "robot" });
  const body = add(robot, "rect", { class: "body", x: -radius, width: 2 * radius, rx: radius });
  add(robot, "path", { class: "heading", d: "M.8 0L-.55 .55L-.25 0L-.55 -.55Z", transform: `scale(${radius})` });
  const head = add(robot, "circle", { class: "head", cx: radius, r: 0.3 * radius });
  const ball = add(world, "g", { "data-thing": "ball" });
  if (pitch.ball_radius) add(ball, "circle", { class: "ball-body", r: pitch.ball_radius });
  const sighted = pitch.ball_radius && moving.ball_seen;
  if (sighted) add(ball, "circle", { class: "halo", r: 2.2 * pitch.ball_radius });
  const scale = halfLength / 280;
  const caption = add(svg, "text", {
    "font-size": 12,
    transform: `translate(${-pitch.length / 2} ${halfWidth - 10 * scale}) scale(${scale})`,
  });

  return (row, violating) => {
    const now = mapValues(moving, (column) => column[row]);
    const place = `translate(${now.robot_x} ${now.robot_y})`;
    const turned = (angle) => `rotate(${(angle * 180) / Math.PI})`;
    set(robot, { transform: `${place} ${turned(now.robot_heading)}`, class: violating ? "violating" : "" });
    set(body, { y: Math.min(0, now.dive_extent) - radius, height: 2 * radius + Math.abs(now.dive_extent) });
    set(head, { transform: turned(now.robot_pan) });
    set(camera, { transform: `${place} ${turned(now.robot_heading + now.robot_pan)}` });
    set(ball, { transform: `translate(${now.ball_x} ${now.ball_y})`, class: now.ball_seen === 0 ? "unseen" : "" });
    if (sighted) caption.textContent = now.ball_seen ? "ball seen" : "ball not seen";
    for (const [trail, path] of trails) set(trail, { d: path.slice(0, row + 1).join("") });
  };
}

function drawMarkings(world, pitch) {
  const { length, width, area_depth, area_width, goal_width } = pitch;
  const box = (parent, kind, x, across, along) =>
    add(parent, "rect", { class: kind, x, y: -across / 2, width: along, height: across });
  box(world, "grass", -length / 2, width, length);
  box(world, pitch.walls ? "marking wall" : "marking", -length / 2, width, length);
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
