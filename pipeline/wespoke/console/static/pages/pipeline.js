import { api } from "../api.js";
import { h } from "../dom.js";
import { timeChart } from "../parts/charts.js";
import { badge, card, pageHead, since, table } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { loaded, none } from "../parts/states.js";
import { clock, counted, dotted, duration, label, number } from "../words.js";

const POLL_MILLISECONDS = 5000;
const POLLS_A_LETTER_CHECK = 6;
const MOST_LETTERS = 50;
const NAMES = { llm: "LLM" };

const nameOf = (name) => NAMES[name] ?? label(name);

function verdict({ healthy, problems, mode, at }) {
  return h(
    `.banner.${healthy ? "good" : "bad"}`,
    icon(healthy ? "well" : "alert"),
    h(
      "div",
      h("strong", healthy ? "The pipeline is healthy" : `${counted(problems.length, "problem")} to look at`),
      problems.map((problem) => h("p", problem)),
    ),
    h("span.small", dotted(mode === "kafka" ? "On Kafka" : "Embedded", `as of ${clock(at, "medium")}`)),
  );
}

function gauges(status, samples) {
  const gauge = (title, value, format, unit, series) =>
    card(
      title,
      { actions: series.length > 1 && series.map(([, text], n) => h(`span.legend.series-${n}`, text)) },
      h("p.reading", h("strong", value === null ? "–" : format(value)), h("span.muted", unit)),
      timeChart(title, samples, series, format),
    );
  const lag = status.stages.length ? status.stages.reduce((sum, stage) => sum + stage.records, 0) : null;
  const rates = [
    ["processed_per_second", "processed"],
    ["arrived_per_second", "arrived"],
  ];
  return h(
    ".gauges",
    gauge("Throughput", status.processed_per_second, number, "entries a second, in the last minute", rates),
    gauge("Lag", lag, number, "records waiting", [["lag_records", "waiting"]]),
    gauge("Freshness", status.freshness_seconds, duration, "from entry to profile, at most", [
      ["freshness_seconds", "behind"],
    ]),
  );
}

function stagesCard({ stages }, opened) {
  const most = Math.max(...stages.map((stage) => stage.records), 1);
  const figures = ({ records, oldest_seconds: oldest }) => [
    h("progress", { max: most, value: records, "aria-hidden": "true" }),
    h("span.amount", `${number(records)} waiting`),
    h("span.amount.muted", records ? `oldest ${duration(oldest)}` : "up to date"),
  ];
  const row = (stage) => {
    const ontoggle = (event) => opened[event.target.open ? "add" : "delete"](stage.stage);
    const workers = stage.workers ? badge(counted(stage.workers, "worker")) : badge("No worker", "bad");
    return h(
      "details.stage",
      { open: opened.has(stage.stage), ontoggle },
      h(
        "summary.lag",
        { "aria-label": nameOf(stage.stage) },
        h("span", icon("forward"), h("strong", nameOf(stage.stage)), workers),
        figures(stage),
      ),
      stage.partitions.map((lag) =>
        h(".lag.partition", h("span", `${lag.topic}/${lag.partition}`), figures(lag)),
      ),
    );
  };
  const unknown = none("Lag is unknown while the broker cannot be asked.");
  return card(
    "Stages",
    { note: "Open a stage to see its partitions." },
    stages.length ? stages.map(row) : unknown,
  );
}

function providersCard({ providers }) {
  const row = ({ provider, up, cause }) =>
    h(
      "li",
      h("div", h("strong", nameOf(provider)), cause && h("p.muted.small", cause)),
      up ? badge("Up", "good") : badge("Down", "bad"),
    );
  return card("Providers", {}, providers.length ? h("ul.providers", providers.map(row)) : none("Checking…"));
}

function lettersCard(signal) {
  const row = ({ at, topic, partition, offset, cause }) =>
    h("tr", h("td", since(at)), h("td", h("code", `${topic}/${partition}/${offset}`)), h("td", cause));
  const list = loaded(async (signal) => {
    const { results } = await api("GET", "dead-letters", { query: { limit: MOST_LETTERS }, signal });
    return results.length
      ? table("letters", ["When", "Record", "Cause"], results.map(row))
      : none("There are none.");
  }, signal);
  const note = `The latest ${MOST_LETTERS} records that workers refused: where each is and why, never its text.`;
  return { list, element: card("Dead letters", { note }, list) };
}

export function pipelinePage({ signal }) {
  const opened = new Set();
  const letters = lettersCard(signal);
  const live = loaded(async (signal) => {
    const [status, history] = await Promise.all(
      ["status", "status/history"].map((path) => api("GET", path, { signal })),
    );
    const detail = h(".columns", stagesCard(status, opened), providersCard(status));
    return h(".stack", verdict(status), gauges(status, history.results), detail);
  }, signal);

  let polls = 0;
  const timer = setInterval(() => {
    if (document.hidden || live.ariaBusy) return;
    live.reload();
    if (++polls % POLLS_A_LETTER_CHECK === 0) letters.list.reload();
  }, POLL_MILLISECONDS);
  signal.addEventListener("abort", () => clearInterval(timer));
  return [pageHead("Pipeline", "Live, every five seconds."), h(".stack.live", live, letters.element)];
}
