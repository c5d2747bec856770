// The pools as every controller sees them: their specs, and what became of those that are missing.
import { isDeepStrictEqual } from 'node:util';
import { CRD_PATH, POOLS_PATH } from '../api/names.ts';
import type { Pool } from '../api/pool.ts';
import { METADATA_ONLY, type KubeClient } from '../kube/client.ts';
import { systemClock } from '../kube/clock.ts';
import { orAbsent } from '../kube/errors.ts';
import type { Change } from '../kube/reflector.ts';
import { recordOf, type OwnershipRecord } from '../policy/marks/record.ts';
import type { MissingPool } from '../policy/node/leaving.ts';
import { indexPools, type PoolSet } from '../policy/node/membership.ts';
import type { Caches } from './caches.ts';

interface Metadata {
  metadata: { creationTimestamp: string; deletionTimestamp?: string };
}

/** Live reads about one missing pool, shared by all its nodes. */
interface Lookup {
  done: Promise<void>;
  /** `installedMs` is when the CRD was created. Undefined: the pool exists after all, or the CRD is going. */
  answer?: { installedMs: number | undefined; atMs: number };
}

const LOOKUP_FRESH_MS = 5000;
/** A write for a deleted pool may land after it, and the watch of nodes may be slow to show that. */
const KEEP_DELETED_MS = 60_000;

export class KnownPools {
  private lastChangeMs = 0;
  private readonly byName: Map<string, Pool>;
  private readonly deleted = new Map<string, Pool & { deletedAtMs: number }>();
  private readonly lookups = new Map<string, Lookup>();
  private readonly subscribers: ((change: Change<Pool>) => void)[] = [];
  private indexed: PoolSet | undefined;

  constructor(
    private readonly caches: Pick<Caches, 'pools' | 'nodes'>,
    private readonly client: KubeClient,
    private readonly signal: AbortSignal,
    private readonly clock = systemClock,
  ) {
    this.byName = new Map(caches.pools.items);
    caches.pools.subscribe((change) => {
      if (!haveSameSpec(change.before, change.after)) this.specChanged(change);
    });
  }

  /** It changes only with a spec, so its pools' statuses and resource versions may be old. */
  get current(): PoolSet {
    return (this.indexed ??= indexPools(this.byName.values(), this.deleted));
  }

  /**
   * When any pool was last created, deleted or given a new spec. While the watch is down, that may be this very moment:
   * the edit that would keep a node must not go unseen just because the node's own watch came back first.
   */
  specChangedAtMs(nowMs: number): number {
    return this.caches.pools.isBehind ? nowMs : this.lastChangeMs;
  }

  /** Whether subscribers have heard of this spec. After a list, the cache can be ahead of them for a moment. */
  knows(pool: Pool): boolean {
    return haveSameSpec(this.byName.get(pool.name), pool);
  }

  /** Hears of each pool that is created, deleted or given a new spec, once `current` shows it. */
  subscribe(subscriber: (change: Change<Pool>) => void): void {
    this.subscribers.push(subscriber);
  }

  /** Undefined until `lookUp` has found out, and again a few seconds later. */
  whyMissing({ pool, poolCreated = '' }: Pick<OwnershipRecord, 'pool' | 'poolCreated'>): MissingPool | undefined {
    const answer = this.lookups.get(pool)?.answer;
    if (!answer || this.clock.nowMs() - answer.atMs > LOOKUP_FRESH_MS) return undefined;
    if (answer.installedMs === undefined) return 'notDeleted';
    return Date.parse(poolCreated) < answer.installedMs ? 'earlierInstall' : 'deleted';
  }

  /** A pool that is missing from the cache may not have been deleted: the cache may be behind, or the CRD may be going. */
  lookUp(pool: string): Promise<void> {
    for (const [name, { answer }] of this.lookups) {
      if (answer && this.clock.nowMs() - answer.atMs > LOOKUP_FRESH_MS) this.lookups.delete(name);
    }
    const lookup: Lookup = this.lookups.get(pool) ?? {
      done: this.readInstalledMs(pool).then(
        (installedMs) => void (lookup.answer = { installedMs, atMs: this.clock.nowMs() }),
        (error: unknown) => {
          if (this.lookups.get(pool) === lookup) this.lookups.delete(pool);
          throw error;
        },
      ),
    };
    this.lookups.set(pool, lookup);
    return lookup.done;
  }

  /** In this order: had the CRD's deletion removed the pool, the second read would see that. */
  private async readInstalledMs(pool: string): Promise<number | undefined> {
    const read = (path: string): Promise<Metadata | undefined> =>
      orAbsent(this.client.json<Metadata>({ path, accept: METADATA_ONLY, signal: this.signal }));
    if (await read(`${POOLS_PATH}/${encodeURIComponent(pool)}`)) return undefined;
    const crd = await read(CRD_PATH);
    return crd && !crd.metadata.deletionTimestamp ? Date.parse(crd.metadata.creationTimestamp) : undefined;
  }

  private specChanged(change: Change<Pool>): void {
    const { key: name, before, after } = change;
    if (after) this.byName.set(name, after);
    else this.byName.delete(name);
    if (before && !after) this.rememberDeleted(before);
    this.lookups.delete(name);
    this.indexed = undefined;
    this.lastChangeMs = Date.now();
    for (const subscriber of this.subscribers) subscriber(change);
  }

  /** If Retain is set just before the delete, the nodes' records may not have caught up. It matters while one names the pool. */
  private rememberDeleted(pool: Pool): void {
    const nowMs = this.clock.nowMs();
    const named = new Set([...this.caches.nodes.items.values()].map((node) => recordOf(node)?.pool));
    for (const [name, { deletedAtMs }] of this.deleted) {
      if (!named.has(name) && nowMs - deletedAtMs > KEEP_DELETED_MS) this.deleted.delete(name);
    }
    this.deleted.set(pool.name, { ...pool, status: {}, deletedAtMs: nowMs });
  }
}

/** The generation alone is not enough: after etcd is restored from a backup, it can name another spec. */
export function haveSameSpec(a: Pool | undefined, b: Pool | undefined): boolean {
  return a?.uid === b?.uid && a?.generation === b?.generation && isDeepStrictEqual(a?.spec, b?.spec);
}
