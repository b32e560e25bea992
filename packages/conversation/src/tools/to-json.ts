import type { Json } from '@trunkline/core';

/** Everything that stores or redacts a result walks it recursively, so its depth must be far from the stack's limit. */
const MAX_DEPTH = 64;
/** In characters, roughly. It bounds the time for which one result can hold up the other calls of its worker. */
const MAX_SIZE = 4_000_000;
const SIZE_OF_VALUE = 8;

/**
 * Converts any value to JSON, and never throws. Where `JSON.stringify` gives a useful answer, this gives the same.
 * A BigInt becomes its digits, a Map an object, a Set an array, and what cannot be shown a short note in its place.
 */
export function toJson(root: unknown): Json {
  const ancestors = new Set<object>();
  let room = MAX_SIZE;

  /** Takes a function, since reading a value may run a getter that throws. */
  function convert(read: () => unknown): Json | undefined {
    room -= SIZE_OF_VALUE;
    try {
      const raw = read();
      const { toJSON } = Object(raw);
      const value: unknown = typeof toJSON === 'function' ? toJSON.call(raw) : raw;
      return typeof value === 'object' && value !== null ? convertObject(value) : convertPrimitive(value);
    } catch {
      return '[unreadable]';
    }
  }

  function convertPrimitive(value: unknown): Json | undefined {
    if (typeof value === 'number') return Number.isFinite(value) ? value : null;
    if (typeof value === 'boolean' || value === null) return value;
    if (typeof value !== 'string' && typeof value !== 'bigint') return undefined;
    const text = String(value).slice(0, MAX_SIZE);
    room -= text.length;
    return text;
  }

  function convertObject(value: object): Json | undefined {
    if (value instanceof String || value instanceof Number || value instanceof Boolean)
      return convertPrimitive(value.valueOf());
    if (ancestors.has(value)) return '[circular]';
    if (ancestors.size === MAX_DEPTH) return '[too deep]';
    ancestors.add(value);
    try {
      if (Array.isArray(value) || value instanceof Set || ArrayBuffer.isView(value))
        return convertList(value as Iterable<unknown>);
      if (value instanceof Map) return convertFields(value.keys(), (key) => value.get(key));
      const keys = value instanceof Error ? ['name', 'message', ...Object.keys(value)] : Object.keys(value);
      return convertFields(keys, (key) => Reflect.get(value, key));
    } finally {
      ancestors.delete(value);
    }
  }

  function convertList(items: Iterable<unknown>): Json {
    const list: Json[] = [];
    for (const item of items) {
      if (room <= 0) return [...list, '[cut]'];
      list.push(convert(() => item) ?? null);
    }
    return list;
  }

  function convertFields<Key>(keys: Iterable<Key>, read: (key: Key) => unknown): Json {
    const fields: [string, Json][] = [];
    for (const key of keys) {
      if (room <= 0) return Object.fromEntries([...fields, ['[cut]', true]]);
      const converted = convert(() => key);
      const name = typeof converted === 'string' ? converted : JSON.stringify(converted ?? null);
      const value = convert(() => read(key));
      if (value !== undefined) fields.push([name, value]);
    }
    return Object.fromEntries(fields);
  }

  return convert(() => root) ?? null;
}
