// Line icons on a grid of 24, each one path.

import { svg } from "../dom.js";

const circle = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  callers: `${circle(9, 8, 3.5)}M2.5 20a6.5 6.5 0 0 1 13 0M16 4.8a3.5 3.5 0 0 1 0 6.4M18.5 15a6.5 6.5 0 0 1 3 5`,
  patterns: "M3 17l6-6 4 4 8-8M15 7h6v6",
  pipeline: "M2.5 12h4l3-8 5 16 3-8h4",
  try: "M7 4h10a4 4 0 0 1 4 4v5a4 4 0 0 1-4 4h-6l-5 4v-4.2A4 4 0 0 1 3 13V8a4 4 0 0 1 4-4M8 9h8M8 12.5h5",
  settings: `M3 7h9M18 7h3M3 17h3M12 17h9${circle(15, 7, 3)}${circle(9, 17, 3)}`,
  person: `${circle(12, 8, 4)}M4.5 20.5a7.5 7 0 0 1 15 0`,
  search: `${circle(11, 11, 7)}M16.2 16.2L21 21`,
  lock: "M6 11h12a1 1 0 0 1 1 1v8a1 1 0 0 1-1 1H6a1 1 0 0 1-1-1v-8a1 1 0 0 1 1-1M8 11V7a4 4 0 0 1 8 0v4",
  alert: `${circle(12, 12, 9)}M12 7.5V13M12 16.4v.1`,
  well: `${circle(12, 12, 9)}M8 12.3l2.8 2.7L16 9.5`,
  check: "M5 12.5l4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6L6 18",
  add: "M12 5v14M5 12h14",
  edit: "M4 20l1-4.5L16 4.5a2.1 2.1 0 0 1 3 0l.5.5a2.1 2.1 0 0 1 0 3l-11 11zM14 6.5l3.5 3.5",
  delete: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
  copy: "M9 9h11v11H9zM15 5V4H4v11h1",
  back: "M15 5l-7 7 7 7",
  forward: "M9 5l7 7-7 7",
  leave: "M10 4H5v16h5M10 12h11M17 8l4 4-4 4",
  theme: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5",
  book: "M12 6C10 4.5 6.5 4.5 3 5v14c3.5-.5 7-.5 9 1 2-1.5 5.5-1.5 9-1V5c-3.5-.5-7-.5-9 1v14",
  external_id: "M4 9h16M4 15h16M10 4L8 20M16 4l-2 16",
  phone: "M5 3h4l1.5 5L8 10a12 12 0 0 0 6 6l2-2.5 5 1.5v4a2 2 0 0 1-2 2A16 16 0 0 1 3 5a2 2 0 0 1 2-2",
  email: "M3 5h18v14H3zM3 7l9 6 9-6",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
