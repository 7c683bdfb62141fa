// Charts, as SVG that stretches to its box. Their labels are ordinary text, so they keep their size.

import { fill, h, svg } from "../dom.js";
import { clock, number } from "../words.js";

const SIDE = 100;

export const plot = (kind, name, ...marks) =>
  svg(
    `svg.plot.${kind}`,
    { viewBox: `0 0 ${SIDE} ${SIDE}`, preserveAspectRatio: "none", role: "img", "aria-label": name },
    marks,
  );

/** Points run from 0 to 1, with 0 at the left and at the bottom. */
export const stroke = (kind, points) =>
  svg(`polyline.${kind}`, {
    points: points.map(([x, y]) => `${(x * SIDE).toFixed(2)},${((1 - y) * SIDE).toFixed(2)}`).join(" "),
  });

export const area = (points) => stroke("area", [[points[0][0], 0], ...points, [points.at(-1)[0], 0]]);

function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return [1, 2, 4, 6, 8, 10].find((step) => step * power >= value) * power;
}

/** `series` are pairs of a sample's field and its name. Pointing at the chart reads out the nearest sample. */
export function timeChart(name, samples, series, format = number) {
  if (samples.length < 2) return h(".chart-waiting", "Collecting the first samples…");
  const times = samples.map((sample) => Date.parse(sample.at));
  const places = times.map((time) => (time - times[0]) / (times.at(-1) - times[0]));
  const top = roundUp(Math.max(...samples.flatMap((sample) => series.map(([key]) => sample[key]))));
  const lines = series.map(([key]) => samples.map((sample, n) => [places[n], sample[key] / top]));
  const pointer = svg("g");
  const picture = plot(
    "time",
    `${name}, from ${clock(times[0])} to ${clock(times.at(-1))}`,
    [0, 0.5, 1].map((y) =>
      stroke("grid", [
        [0, y],
        [1, y],
      ]),
    ),
    area(lines[0]),
    lines.map((points, n) => stroke(`line.series-${n}`, points)).reverse(),
    pointer,
  );
  const span = [times[0], times.at(-1)].map((time) => h("span", clock(time, "medium")));
  const caption = h(".x-axis", span);
  picture.addEventListener("pointermove", (event) => {
    const box = picture.getBoundingClientRect();
    const distances = places.map((place) => Math.abs(place - (event.clientX - box.left) / box.width));
    const n = distances.indexOf(Math.min(...distances));
    const values = series.map(([key, text]) => `${format(samples[n][key])} ${text}`).join(", ");
    fill(
      pointer,
      stroke("pointer", [
        [places[n], 0],
        [places[n], 1],
      ]),
    );
    fill(caption, h("span", clock(times[n], "medium")), h("strong", values));
  });
  picture.addEventListener("pointerleave", () => (fill(pointer), fill(caption, span)));
  return h(
    ".chart",
    h(
      ".y-axis",
      [top, top / 2, 0].map((value) => h("span", format(value))),
    ),
    picture,
    caption,
  );
}

/** The last bar is the present one. */
export function barChart(name, counts, first, last) {
  const top = Math.max(...counts, 1);
  const width = SIDE / counts.length;
  const bars = counts.map((count, n) => {
    const height = Math.max((count / top) * SIDE, 2);
    const box = { x: (n + 0.14) * width, width: 0.72 * width, y: SIDE - height, height };
    return svg(n === counts.length - 1 ? "rect.now" : "rect", box);
  });
  return h(
    ".bar-chart",
    h(
      ".bar-values",
      { "aria-hidden": "true" },
      counts.map((count) => h("span", number(count))),
    ),
    plot("bars", `${name}: ${counts.join(", ")}`, bars),
    h(".x-axis", h("span", first), h("span", last)),
  );
}
