import { StringDecoder } from 'node:string_decoder';
import { isDeepStrictEqual } from 'node:util';
import { Cache, Retries, type Cached, type CacheOptions } from './cache.ts';
import type { KubeClient, Request } from './client.ts';
import { systemClock } from './clock.ts';
import { ApiError, hasStatus } from './errors.ts';
import { listPages } from './list.ts';
import { backoffMs, jitter } from './timing.ts';

export type { Change } from './cache.ts';

interface KubeObject {
  metadata?: { name?: string; namespace?: string; uid?: string; resourceVersion?: string };
}

export interface ReflectorOptions<Raw, T, IndexName extends string> extends CacheOptions<T, IndexName> {
  path: string;
  query?: Request['query'];
  /** What to keep of an object; undefined keeps nothing. While it throws, the cache keeps what it had. */
  trim: (object: Raw) => T | undefined;
  /** The watch told of a deletion. Subscribers hear next, and cannot tell it from an object of which nothing is kept. */
  onDeleted?: (key: string, uid: string) => void;
  /** A list or watch failed. The reflector retries by itself. */
  onError: (error: unknown) => void;
}

type Client = Pick<KubeClient, 'json' | 'stream'>;

type WatchEvent<Raw> =
  | { type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'; object: Raw }
  | { type: 'ERROR'; object: { code?: number; message?: string } };

/** The API server is asked to end each watch after this long. Many load balancers cut one that is idle for 50 or 60 s. */
const WATCH_SECONDS = 45;
/** A watch that has not ended this long after its time, and says nothing, has a dead connection. */
const IDLE_DEADLINE_MS = (WATCH_SECONDS + 15) * 1000;
/** How far from its time a watch may end and still count as on time. Nobody restores a control plane so quickly. */
const ON_TIME_MS = 5000;
/** A watch that ends sooner counts as a failure, or a server that closes at once would be asked in a hot loop. */
const HEALTHY_WATCH_MS = 10_000;
const FIRST_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 30_000;

/**
 * Keeps a cache of one collection current, by list and watch. It never gives up.
 *
 * A watch resumes only where the last one ended on time, which shows that the API server was there throughout. After
 * any other end, etcd may have been restored from a backup, and the API server would not say so: it accepts a resource
 * version from the lost history, and leaves out every change until the new history has passed it. So a list follows.
 */
export class Reflector<Raw extends KubeObject, T extends Cached, IndexName extends string = never> extends Cache<
  T,
  IndexName
> {
  private readonly client: Client;
  private readonly options: ReflectorOptions<Raw, T, IndexName>;
  private readonly trimRetries: Retries;
  /** Where the next watch starts. Undefined: a list is due. */
  private resourceVersion: string | undefined;
  /** When the last list or watch ended. */
  private heardAtMs = 0;
  private attempt = new AbortController();
  private waiting: (() => void)[] = [];
  private stopped = false;
  /** The cache holds a whole list, and subscribers have heard of it. */
  synced = false;

  constructor(client: Client, options: ReflectorOptions<Raw, T, IndexName>, clock = systemClock) {
    super(options, clock);
    this.client = client;
    this.options = options;
    this.trimRetries = new Retries(clock, options.onBug);
  }

  /** The watch has broken off, and changes go unseen until the next list has come. */
  get isBehind(): boolean {
    return this.resourceVersion === undefined;
  }

  /** Resolves once the cache holds a list that began after this call, or the reflector has stopped. */
  refresh(): Promise<void> {
    if (this.stopped) return Promise.resolve();
    this.attempt.abort();
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  async run(signal: AbortSignal): Promise<void> {
    signal.addEventListener('abort', () => this.attempt.abort(), { once: true });
    let failures = 0;
    while (!signal.aborted) {
      this.attempt = new AbortController();
      const { signal: attempt } = this.attempt;
      const startedMs = this.clock.nowMs();
      const expired = await this.listAndWatch(attempt);
      failures = this.clock.nowMs() - startedMs > HEALTHY_WATCH_MS ? 0 : failures + 1;
      const atOnce = failures === 0 || (expired && failures === 1);
      if (!atOnce) await this.clock.sleep(backoffMs(failures, FIRST_BACKOFF_MS, MAX_BACKOFF_MS), attempt);
    }
    this.stopped = true;
    this.trimRetries.cancelAll();
    this.cancelRetries();
    this.wake(this.waiting.length);
  }

  /** Says whether it ended because the resource version has expired. */
  private async listAndWatch(signal: AbortSignal): Promise<boolean> {
    try {
      if (this.resourceVersion === undefined || this.waiting.length > 0) await this.list(signal);
      await this.watch(signal);
    } catch (error) {
      // A server that is short of capacity is not asked for a list yet. The next watch ends late, and one follows then.
      if (!hasStatus(error, 429)) this.resourceVersion = undefined;
      if (hasStatus(error, 410)) return true;
      if (!signal.aborted) this.options.onError(error);
    }
    return false;
  }

  /** A list that fails halfway changes nothing: its missing half must not look deleted. */
  private async list(signal: AbortSignal): Promise<void> {
    const { path, query } = this.options;
    const waitingCount = this.waiting.length;
    const items = new Map<string, T>();
    const untrimmed: Raw[] = [];
    let resourceVersion: string | undefined;
    for await (const page of listPages<Raw>(this.client, { path, query, signal })) {
      resourceVersion = page.resourceVersion;
      for (const object of page.items) {
        const key = keyOf(object);
        let item = this.items.get(key);
        try {
          item = this.trimOrReuse(object, item);
        } catch {
          untrimmed.push(object);
        }
        if (item) items.set(key, item);
      }
    }
    signal.throwIfAborted();
    this.trimRetries.cancelAll();
    await this.replace(items);
    for (const object of untrimmed) this.store(object);
    this.resourceVersion = resourceVersion;
    this.heardAtMs = this.clock.nowMs();
    this.synced = true;
    this.wake(waitingCount);
  }

  /** An equal resource version is not enough: after etcd is restored from a backup, it can name other content. */
  private trimOrReuse(object: Raw, cached: T | undefined): T | undefined {
    const item = this.options.trim(object);
    return item?.resourceVersion === cached?.resourceVersion && isDeepStrictEqual(item, cached) ? cached : item;
  }

  private async watch(signal: AbortSignal): Promise<void> {
    const timeoutSeconds = Math.round(jitter(WATCH_SECONDS));
    const query = {
      ...this.options.query,
      watch: 'true',
      allowWatchBookmarks: 'true',
      resourceVersion: this.resourceVersion,
      timeoutSeconds,
    };
    const decoder = new StringDecoder();
    let partial = '';
    await this.client.stream({ path: this.options.path, query, signal, timeoutMs: IDLE_DEADLINE_MS }, (chunk) => {
      const lines = decoder.write(chunk).split('\n');
      lines[0] = partial + lines[0];
      partial = lines.pop() ?? '';
      for (const line of lines) if (line) this.handle(JSON.parse(line) as WatchEvent<Raw>);
    });
    const dueAtMs = this.heardAtMs + timeoutSeconds * 1000;
    this.heardAtMs = this.clock.nowMs();
    if (Math.abs(this.heardAtMs - dueAtMs) > ON_TIME_MS) this.resourceVersion = undefined;
  }

  private handle(event: WatchEvent<Raw>): void {
    if (event.type === 'ERROR') throw new ApiError(event.object.code ?? 500, event.object.message ?? 'watch failed');
    this.resourceVersion = event.object.metadata?.resourceVersion;
    if (event.type === 'BOOKMARK') return;
    if (event.type === 'DELETED') this.remove(event.object);
    else this.store(event.object);
  }

  private store(object: Raw): void {
    const key = keyOf(object);
    this.trimRetries.run(key, () => this.set(key, this.options.trim(object)));
  }

  private remove(object: Raw): void {
    const key = keyOf(object);
    this.trimRetries.cancel(key);
    this.options.onDeleted?.(key, object.metadata?.uid ?? '');
    this.set(key, undefined);
  }

  private wake(count: number): void {
    for (const resolve of this.waiting.splice(0, count)) resolve();
  }
}

function keyOf({ metadata: { namespace, name = '' } = {} }: KubeObject): string {
  return namespace ? `${namespace}/${name}` : name;
}
