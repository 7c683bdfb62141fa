// Numbers, times and the API's names, as people read them.

const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
const UNITS = [
  ["year", 31_536_000],
  ["month", 2_592_000],
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
];
const CHANNELS = { sms: "SMS", whatsapp: "WhatsApp" };

export const number = (value) =>
  value.toLocaleString(undefined, { maximumFractionDigits: Math.abs(value) < 10 ? 1 : 0 });

export const percent = (share) => `${Math.round(share * 100)}%`;

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const label = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

export const channelName = (channel) =>
  Object.hasOwn(CHANNELS, channel) ? CHANNELS[channel] : channel && label(channel);

export const day = (at, timeZone) =>
  new Date(at).toLocaleDateString(undefined, { day: "numeric", month: "short", year: "numeric", timeZone });

export const clock = (at, timeStyle = "short") => new Date(at).toLocaleTimeString(undefined, { timeStyle });

export const dayAndTime = (at) => `${day(at)}, ${clock(at)}`;

export function ago(at) {
  const seconds = (new Date(at) - Date.now()) / 1000;
  const [unit, length] = UNITS.find(([, length]) => Math.abs(seconds) >= length) ?? [];
  return unit ? relative.format(Math.round(seconds / length), unit) : "just now";
}

export function duration(seconds) {
  if (seconds < 90) return `${number(seconds)} s`;
  return seconds < 5400 ? `${number(seconds / 60)} min` : `${number(seconds / 3600)} h`;
}

export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

export const handlesOf = ({ external_id, phone, email }) => [...external_id, ...phone, ...email];
