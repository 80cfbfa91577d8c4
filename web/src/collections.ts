import type { Maybe } from "./format/numbers";

export const sum = <Item>(items: readonly Item[], of: (item: Item) => number) =>
  items.reduce((total, item) => total + of(item), 0);

export const largest = <Item>(items: readonly Item[], of: (item: Item) => Maybe) =>
  items.reduce((most, item) => Math.max(most, of(item) ?? 0), 0);

export const distinct = <Item>(items: Item[]) => [...new Set(items)];

/** In the order of their first items. An item with no key is left out. */
export function groupedBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key | undefined): [Key, Item[]][] {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (key === undefined) continue;
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)?.push(item);
  }
  return [...groups];
}
