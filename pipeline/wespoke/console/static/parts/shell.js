// The frame around every page: the menu, the theme and signing out.

import { session } from "../api.js";
import { fill, h } from "../dom.js";
import { dotted, label } from "../words.js";
import { button, iconButton } from "./controls.js";
import { icon } from "./icons.js";

const THEME = "wespoke.theme";

export const brand = () => h(".brand", h("img", { src: "console/icon.svg", alt: "" }), "wespoke");

export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(THEME) ?? "";
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (localStorage.getItem(THEME) ?? system) === "dark" ? "light" : "dark";
  if (next === system) localStorage.removeItem(THEME);
  else localStorage.setItem(THEME, next);
  applyTheme();
}

export function shell(sections, signOut) {
  const { role, space = "default", agent_id: agent } = session.me.grant;
  const main = h("main", { tabindex: -1 });
  const links = sections.map(({ id, title }) => h("a", { href: `#/${id}` }, icon(id), title));
  const account = h(
    ".account",
    h("p", h("strong", label(role)), h("span.muted.small", dotted(`Space: ${space}`, agent))),
    iconButton("theme", "Switch between light and dark", switchTheme),
    iconButton("leave", "Sign out", signOut),
  );
  const element = h(
    ".shell",
    button("Skip to the page", () => main.focus(), { kind: "skip" }),
    h("aside.sidebar", brand(), h("nav", { "aria-label": "Sections" }, links), account),
    main,
  );

  function show(id, page) {
    links.forEach((link, n) => (link.ariaCurrent = sections[n].id === id ? "page" : null));
    fill(main, page);
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  return { element, show };
}
