// Reads a typed or pasted transcript.

const ROLES = {
  customer: ["c", "caller", "customer", "client", "user", "visitor", "human"],
  agent: ["a", "agent", "assistant", "advisor", "operator", "rep", "support", "bot", "ai"],
  system: ["system"],
  tool: ["tool"],
};
// A time may stand before the speaker, and a name or a time in brackets after.
const SPEAKER =
  /^(?:[[(]?\d[\d:.\-/ T]{2,24}(?:[ap]m)?[\])]?\s*)?\**(\p{L}+)(?: ?[[(][^\])]{1,40}[\])])?\**\s*[:：]\**\s*/iu;

/**
 * A list of conversations, each a list of turns. A line of dashes starts the next conversation. A line that
 * names no speaker is another turn of the last one, so "PIN: 1234" loses nothing.
 */
export function readScript(script) {
  const conversations = [[]];
  let role = "customer";
  for (const line of script.split("\n").map((line) => line.trim())) {
    if (/^[-–—]{3,}$/.test(line)) {
      conversations.push([]);
      role = "customer";
      continue;
    }
    const [prefix, speaker] = SPEAKER.exec(line) ?? [];
    const named = Object.keys(ROLES).find((name) => ROLES[name].includes(speaker?.toLowerCase()));
    const text = named ? line.slice(prefix.length) : line;
    role = named ?? role;
    if (text) conversations.at(-1).push({ role, text });
  }
  return conversations.filter((turns) => turns.length);
}
