// Reads what the commands need to know of a cluster's workloads.
import type { CoreV1Event, V1ObjectMeta, V1Pod } from '@kubernetes/client-node';
import { POOLS_PATH, RUNTIME_CLASSES_PATH } from '../../api/names.ts';
import { readPool, type Pool, type PoolObject } from '../../api/pool.ts';
import { METADATA_LIST } from '../../kube/client.ts';
import { hasStatus } from '../../kube/errors.ts';
import { PodReports } from '../../policy/health/reports.ts';
import { INTERMEDIATE_OWNERS } from '../../policy/health/stuck.ts';
import { Inventory } from '../../workloads/inventory.ts';
import { runtimeClassSchema } from '../../workloads/pod-spec.ts';
import type { RuntimeClasses, Workload } from '../../workloads/workload.ts';
import { type ClusterReader } from '../../cluster/reader.ts';
import { readPulls } from '../fleet/pods.ts';

export interface Scope {
  /** Omitted: every namespace. */
  namespace?: string;
  /** Also read the Events of pods that are not ready, and of controllers that are short of pods. */
  events?: boolean;
}

export interface LiveWorkloads {
  workloads: Workload[];
  /** False if listing pods is forbidden, so that only templates were seen. */
  sawPods: boolean;
  /** What these pods show of their nodes; only with `events`. */
  podReports?: PodReports;
}

type Item = { metadata?: V1ObjectMeta };

const CONTROLLERS = [
  ['apps/v1', 'DaemonSet'],
  ['apps/v1', 'Deployment'],
  ['apps/v1', 'StatefulSet'],
  ['batch/v1', 'CronJob'],
] as const;

export function readRuntimeClasses(reader: ClusterReader): Promise<RuntimeClasses> {
  const effect = 'templates that name a RuntimeClass are not placed';
  return reader.listIfPermitted({ path: RUNTIME_CLASSES_PATH, effect }, (item) => runtimeClassSchema.parse(item));
}

/** The cluster's pools, with those that the manifests bring in place of their namesakes. */
export async function readPoolsQuietly(reader: ClusterReader, brought: readonly Pool[]): Promise<Pool[]> {
  const live = await listIfAvailable(reader, POOLS_PATH, (pool: PoolObject) => readPool(pool));
  return [...brought, ...live.filter(({ name }) => !brought.some((pool) => pool.name === name))];
}

/** An absent or forbidden list counts as empty and is not reported, since an optional one must not fail `--strict`. */
export async function listIfAvailable<Raw, T>(
  reader: ClusterReader,
  path: string,
  trim: (item: Raw) => T,
): Promise<T[]> {
  try {
    return await reader.list({ path }, trim);
  } catch (error) {
    if (hasStatus(error, 403, 404)) return [];
    throw error;
  }
}

/** `readWorkloads`, for a command that has nothing to say without them. */
export async function requireWorkloads(reader: ClusterReader, scope: Scope): Promise<LiveWorkloads> {
  const live = await readWorkloads(reader, scope);
  if (live.sawPods || live.workloads.length > 0) return live;
  throw new Error(
    'No workload could be read. Ask for permission to list pods, pass -n with a namespace of yours, or check manifests with -f.',
  );
}

/** Pods by top owner, and the templates of their controllers. */
export async function readWorkloads(
  reader: ClusterReader,
  { namespace, events = false }: Scope,
): Promise<LiveWorkloads> {
  const inventory = new Inventory();
  const podReports = events ? new PodReports() : undefined;
  const pathOf = (apiVersion: string, kind: string): string => {
    const scope = namespace === undefined ? '' : `/namespaces/${encodeURIComponent(namespace)}`;
    return `${apiVersion === 'v1' ? '/api' : '/apis'}/${apiVersion}${scope}/${kind.toLowerCase()}s`;
  };

  for (const { apiVersion, kind } of INTERMEDIATE_OWNERS) {
    const effect = `pods are traced no further than their ${kind}`;
    await reader.listIfPermitted(
      { path: pathOf(apiVersion, kind), accept: METADATA_LIST, effect },
      ({ metadata }: Item) => {
        inventory.addOwner(kind, metadata);
        podReports?.addOwner(apiVersion, kind, metadata);
      },
    );
  }
  for (const [apiVersion, kind] of CONTROLLERS) {
    const effect = `${kind}s are known only by their pods`;
    await reader.listIfPermitted({ path: pathOf(apiVersion, kind), effect }, (item: Item) => {
      inventory.addController(apiVersion, kind, item);
    });
  }
  const podList = await reader.listIfPermitted(
    {
      path: pathOf('v1', 'Pod'),
      query: { fieldSelector: 'status.phase!=Succeeded' },
      effect: 'workloads are known only by their templates',
    },
    (pod: V1Pod) => {
      inventory.addPod(pod, events ? reader.nowMs() : 0);
      podReports?.addPod(pod);
    },
  );
  if (podReports && inventory.needsEvents()) {
    const query = { fieldSelector: 'type=Warning' };
    const effect = 'failures are diagnosed from container states alone';
    await reader.listIfPermitted({ path: pathOf('v1', 'Event'), query, effect }, (event: CoreV1Event) => {
      inventory.addEvent(event);
      if (event.involvedObject.kind === 'Pod') podReports.addEvent(event);
    });
    if (podReports.hasStuckPods()) await readPulls(reader, podReports, pathOf('v1', 'Event'));
  }
  return { workloads: inventory.workloads(), sawPods: podList !== undefined, podReports };
}
