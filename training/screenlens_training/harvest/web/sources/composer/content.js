// Filler text. words.json is the synthetic generator's word list.
import { randomIconName } from "./icons.js";
import { choose, randomBoolean, randomInteger, repeat, sample } from "./random.js";

export const { latin: WORDS } = await (await fetch("words.json")).json();
const FIRST_NAMES =
  "Olivia Liam Mei Noah Priya Mateo Amara Jonas Sofia Kenji Fatima Lucas Ingrid Omar Chloe Tariq".split(" ");
const LAST_NAMES = "Martin Chen Okafor Silva Novak Patel Kim Larsen Haddad Rossi Walker Tanaka".split(" ");
const STATUSES =
  "Active,Pending,Paid,Failed,Draft,In review,Done,Beta,New,High,Low,Shipped,v2.4,Pro,Open,Overdue".split(",");
const EXTENSIONS = "pdf png docx xlsx ts py json md zip csv".split(" ");

const capitalise = (text) => text[0].toUpperCase() + text.slice(1);

export const randomLabel = () => choose(WORDS.label);
export const randomLabels = (min, max) => sample(WORDS.label, min, max);
export const randomAction = () => choose(WORDS.action);
export const randomPhrase = (min = 2, max = 5) => capitalise(repeat(min, max, () => choose(WORDS.word)).join(" "));
export const randomSentences = (min = 1, max = min) => repeat(min, max, () => `${randomPhrase(6, 14)}.`).join(" ");
export const randomName = () => `${choose(FIRST_NAMES)} ${choose(LAST_NAMES)}`;
export const randomEmail = () => `${choose(FIRST_NAMES).toLowerCase()}@example.com`;
export const randomStatus = () => choose(STATUSES);
export const randomNumber = () => randomInteger(2, 10 ** randomInteger(2, 5)).toLocaleString("en");
export const randomPrice = () => `${choose(WORDS.currency)}${randomNumber()}${choose(["", ".00", ".99"])}`;
export const randomDate = () => `${choose(WORDS.month).slice(0, 3)} ${randomInteger(1, 28)}`;
export const randomTime = () => `${randomInteger(1, 12)}:${randomInteger(10, 59)}${choose(["", " AM", " PM"])}`;
export const randomFileName = () => `${randomLabel().toLowerCase().replaceAll(" ", "_")}.${choose(EXTENSIONS)}`;

/** Returns the `items` and selected `index` of a navigation list, tab list or menu. */
export function randomItems(min, max, hasIcons = randomBoolean(0.8)) {
  const items = randomLabels(min, max).map((label) => ({ label, icon: hasIcons ? randomIconName() : undefined }));
  return { items, index: randomInteger(0, items.length - 1) };
}
