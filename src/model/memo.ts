// Ways to remember a value, so that it is neither computed nor stored twice.

interface Cache<K, V> {
  get(key: K): V | undefined;
  has(key: K): boolean;
  set(key: K, value: V): unknown;
}

/** `getOrInsertComputed` of Map and WeakMap, which Node 20 lacks. */
export function getOrCompute<K, V>(cache: Cache<K, V>, key: K, compute: () => NoInfer<V>): V {
  if (cache.has(key)) return cache.get(key) as V;
  const value = compute();
  cache.set(key, value);
  return value;
}

/** A map that forgets the entry that was set longest ago, once it is full. */
export class RecentMap<T> extends Map<string, T> {
  constructor(private readonly maxSize: number) {
    super();
  }

  override set(key: string, value: T): this {
    this.delete(key);
    super.set(key, value);
    if (this.size > this.maxSize) this.delete(this.keys().next().value ?? '');
    return this;
  }
}

const MAX_SHARED_VALUES = 256;

/** Nodes of a pool give the same answers, so thousands can share one copy. */
export class Interner {
  private readonly values = new RecentMap<unknown>(MAX_SHARED_VALUES);

  /** A value equal to this one, which must be plain data and never be changed. */
  share<T>(value: T): T {
    const key = JSON.stringify(value, (_, part: unknown) => (part instanceof Map ? [...part] : part));
    // V8 keeps a whole reply in memory for as long as any substring of it lives, so this stores a copy.
    return getOrCompute(this.values, key, () => structuredClone(value)) as T;
  }
}
