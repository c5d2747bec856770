// The owners of the few pods that fail, read one by one. A cluster has more ReplicaSets than pods, so none is watched.
import type { V1ObjectMeta } from '@kubernetes/client-node';
import PQueue from 'p-queue';
import { METADATA_ONLY, type KubeClient } from '../../kube/client.ts';
import { systemClock } from '../../kube/clock.ts';
import { RecentMap } from '../../model/memo.ts';
import type { OwnerRef } from '../../model/owner.ts';
import type { Labels } from '../../model/selector.ts';
import { controllerRef } from '../../policy/health/pod.ts';
import { INTERMEDIATE_OWNERS } from '../../policy/health/stuck.ts';
import { relevantAnnotations } from '../../workloads/pod-spec.ts';

interface Entry {
  /** Undefined if the object is gone or could not be read. */
  found: { parent: OwnerRef | undefined; annotations: Labels | undefined } | undefined;
  readAtMs: number;
}

/** The kinds that the install option lets the operator get. */
const READABLE = new Set([
  'apps/v1 ReplicaSet',
  'apps/v1 Deployment',
  'apps/v1 StatefulSet',
  'batch/v1 Job',
  'batch/v1 CronJob',
]);
const MAX_ENTRIES = 20_000;
const RETRY_MS = 60_000;
const TIMEOUT_MS = 5000;

const keyOf = ({ namespace, kind, name, uid }: OwnerRef): string => `${namespace}/${kind}/${name}/${uid}`;
const isIntermediate = (owner: OwnerRef): boolean => INTERMEDIATE_OWNERS.some(({ kind }) => kind === owner.kind);

export class Owners {
  private readonly entries = new RecentMap<Entry>(MAX_ENTRIES);
  /** Few at a time, so that a storm of failing pods leaves the API server to the taints. */
  private readonly queue = new PQueue({ concurrency: 2 });

  constructor(private readonly client: Pick<KubeClient, 'json'>) {}

  /** Undefined for a ReplicaSet or Job that has not been read. */
  readonly topOf = (owner: OwnerRef): OwnerRef | undefined => {
    if (!isIntermediate(owner)) return owner;
    const found = this.entries.get(keyOf(owner))?.found;
    return found && (found.parent ?? owner);
  };

  annotationsOf(owner: OwnerRef): Labels | undefined {
    return this.entries.get(keyOf(owner))?.found?.annotations;
  }

  /** Makes `topOf` answer for these, as far as they can be read. An object's owner does not change. */
  loadParents(owners: readonly OwnerRef[], signal: AbortSignal): Promise<void> {
    return this.load(owners.filter(isIntermediate), Infinity, signal);
  }

  /** Reads those that were last read over `maxAgeMs` ago. Never rejects. */
  async load(owners: readonly OwnerRef[], maxAgeMs: number, signal: AbortSignal): Promise<void> {
    const due = [...new Map(owners.map((owner) => [keyOf(owner), owner]))].filter(([key, { apiVersion, kind }]) => {
      const { found, readAtMs = -Infinity } = this.entries.get(key) ?? {};
      return READABLE.has(`${apiVersion} ${kind}`) && systemClock.nowMs() - readAtMs > (found ? maxAgeMs : RETRY_MS);
    });
    await this.queue.addAll(
      due.map(
        ([key, owner]) =>
          () =>
            this.read(key, owner, signal),
      ),
    );
  }

  private async read(key: string, { apiVersion, kind, namespace, name }: OwnerRef, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    const path = `/apis/${apiVersion}/namespaces/${namespace}/${kind.toLowerCase()}s/${encodeURIComponent(name)}`;
    const found = await this.client
      .json<{ metadata: V1ObjectMeta }>({ path, accept: METADATA_ONLY, timeoutMs: TIMEOUT_MS, signal })
      .then(
        ({ metadata }) => ({ parent: controllerRef(metadata), annotations: relevantAnnotations(metadata.annotations) }),
        // What was known stands. With nothing known, the owner's name is the guide.
        () => this.entries.get(key)?.found,
      );
    this.entries.set(key, { found, readAtMs: systemClock.nowMs() });
  }
}
