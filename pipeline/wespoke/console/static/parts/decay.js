// A preference's confidence, from when it was last said until it is hidden.

import { h } from "../dom.js";
import { day, percent } from "../words.js";
import { area, plot, stroke } from "./charts.js";

const DAY = 86_400_000;
const STEPS = 24;

/** `item` has its confidence from before decay. */
export function decayChart(item, { half_life_days: halfLife, hide_below: floor }) {
  const said = Date.parse(item.observed_at);
  const worth = (days) => item.confidence * 0.5 ** (days / halfLife);
  const age = Math.max((Date.now() - said) / DAY, 0);
  const life = floor > 0 ? Math.max(halfLife * Math.log2(item.confidence / floor), 0) : null;
  const span = 1.1 * Math.max(life ?? 4 * halfLife, age, 1);
  const curve = (from, to) =>
    Array.from({ length: STEPS + 1 }, (_, n) => from + ((to - from) * n) / STEPS).map((days) => [
      days / span,
      worth(days),
    ]);
  const now = [age / span, worth(age)];
  const fate = life === null ? "Never hidden" : `${age < life ? "Fades" : "Faded"} ${day(said + life * DAY)}`;
  const story = `${percent(item.confidence)} when last said, ${percent(now[1])} now. ${fate}.`;
  return h(
    ".decay",
    { title: story },
    plot(
      "fading",
      story,
      area(curve(0, span)),
      stroke("floor", [
        [0, floor],
        [1, floor],
      ]),
      stroke("line.ahead", curve(age, span)),
      stroke("line", curve(0, age)),
      stroke("dot", [now, now]),
    ),
    h("p", h("strong", `${percent(now[1])} confident`), h("span.muted.small", fate)),
  );
}
