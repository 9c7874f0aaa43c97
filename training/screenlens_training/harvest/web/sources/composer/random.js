export const parameters = new URLSearchParams(location.search);

let state = Number(parameters.get("seed"));

/** Returns a number in [0, 1) from a generator seeded by the page's URL (Mulberry32). */
export function random() {
  state = (state + 0x6d2b79f5) | 0;
  let bits = Math.imul(state ^ (state >>> 15), 1 | state);
  bits = (bits + Math.imul(bits ^ (bits >>> 7), 61 | bits)) ^ bits;
  return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
}

export const randomInteger = (min, max) => min + Math.floor(random() * (max - min + 1));
export const randomBoolean = (probability = 0.5) => random() < probability;
export const choose = (values) => values[randomInteger(0, values.length - 1)];

/** Returns between `min` and `max` results of `create(index)`. */
export const repeat = (min, max, create) =>
  Array.from({ length: randomInteger(min, max) }, (_, index) => create(index));

/** Returns between `min` and `max` of `values`, without replacement. */
export function sample(values, min, max = min) {
  const remaining = [...values];
  const count = Math.min(randomInteger(min, max), values.length);
  return repeat(count, count, () => remaining.splice(randomInteger(0, remaining.length - 1), 1)[0]);
}
