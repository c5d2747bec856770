// The fleet with its pods, watched by the operator, and a storm of Warning Events about them.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CoreV1Event, V1Pod } from '@kubernetes/client-node';
import PQueue from 'p-queue';
import {
  addEvent,
  addPod,
  creatingPod,
  eventAbout,
  eventually,
  getPool,
  runningPod,
  SAYS,
  windowsNode,
  type Cluster,
  type Node,
} from '../testbed/index.ts';
import { names, PATIENCE_MS, type Arena } from './arena.ts';
import { CONCURRENCY } from './contenders.ts';
import type { Running } from './operation.ts';
import { idle, peakMiB, percentile } from './usage.ts';

export interface Storm {
  stormEventsPerSecond: number;
  stormJoinMedianMs: number;
  stormPeakMiB: number;
}

export interface Population {
  stuck: V1Pod[];
  /** One running pod of each node, which Events can wrongly be about. */
  running: V1Pod[];
  nodes: number;
  sickNodes: number;
}

const PODS_PER_NODE = 10;
const DAEMONS = ['cni', 'csi'];
/** Every pod of these, but the daemons, is stuck. */
const SICK_ONE_IN = 10;
const NAMESPACES = names('team', 20);
const REPLICAS = 25;
const STORM_EVENTS_PER_NODE = 10;
const STORM_JOIN_GAP_MS = 100;

/** About 5 KB with its managed fields, as in production. */
const BULK = {
  containers: [
    {
      name: 'app',
      image: 'registry.example.com/shop/web:1.0',
      env: names('SETTING', 20).map((name) => ({ name: name.replace('-', '_'), value: 'x'.repeat(60) })),
      resources: { limits: { cpu: '1', memory: '1Gi' } },
    },
  ],
};

/** Unlike the other scenarios' nodes it reports no memory pressure, which would make it unhealthy. */
export function workingNode(name: string): Node {
  return windowsNode(name, { fullSize: true });
}

/** Queues a few at a time, since 50,000 waiting requests would be a benchmark of their own. */
async function forEach<T>(items: Iterable<T>, work: (item: T) => Promise<unknown>): Promise<void> {
  const iterator = items[Symbol.iterator]();
  const worker = async (): Promise<void> => {
    for (let next = iterator.next(); !next.done; next = iterator.next()) await work(next.value);
  };
  await new PQueue().addAll(Array.from({ length: CONCURRENCY }, () => worker));
}

export async function populate(cluster: Cluster, nodes: string[]): Promise<Population> {
  for (const namespace of NAMESPACES) await cluster.createNamespace(namespace);
  const atMs = Date.now() - 3_600_000;
  const population: Population = {
    stuck: [],
    running: [],
    nodes: nodes.length,
    sickNodes: Math.ceil(nodes.length / SICK_ONE_IN),
  };
  await forEach(nodes.entries(), async ([index, node]) => {
    for (let slot = 0; slot < PODS_PER_NODE; slot++) {
      const daemon = DAEMONS[slot];
      const app = Math.floor(index / REPLICAS) * PODS_PER_NODE + slot;
      const owner = daemon ? `DaemonSet/${daemon}` : `ReplicaSet/app-${app}-5d9c7b`;
      const namespace = NAMESPACES[daemon ? 0 : app % NAMESPACES.length];
      const isStuck = !daemon && index % SICK_ONE_IN === 0;
      const build = isStuck ? creatingPod : runningPod;
      const { metadata } = await addPod(
        cluster,
        build(`${owner.split('/')[1]}-${index}`, { node, namespace, owner, atMs, spec: BULK }),
      );
      const pod = { metadata: { namespace, name: metadata?.name, uid: metadata?.uid } };
      if (isStuck) {
        population.stuck.push(pod);
        await addEvent(cluster, eventAbout(pod, 'FailedCreatePodSandBox', SAYS.hns, atMs, Date.now()));
      } else if (slot === 0) population.running.push(pod);
    }
  });
  return population;
}

/** Each is a new object with new words, which is the worst that a kubelet does. Half are about pods that run. */
function* stormOf({ stuck, running }: Population, count: number): Generator<CoreV1Event> {
  for (let index = 0; index < count; index++) {
    const pods = index % 2 === 0 ? stuck : running;
    const pod = pods[Math.floor(index / 2) % pods.length] ?? {};
    yield eventAbout(pod, 'FailedCreatePodSandBox', `${SAYS.hns} (attempt ${index})`, Date.now());
  }
}

/** Sends the Events at that rate, or else as fast as the API server takes them, while nodes join one by one. */
export async function joinInStorm(
  arena: Arena,
  population: Population,
  { eventsPerNode, perSecond = Infinity }: { eventsPerNode: number; perSecond?: number },
): Promise<Omit<Storm, 'stormPeakMiB'>> {
  const count = population.nodes * eventsPerNode;
  const startedMs = performance.now();
  const over = new AbortController();
  let sent = 0;
  const send = async (event: CoreV1Event): Promise<void> => {
    const earlyMs = startedMs + (1000 * sent++) / perSecond - performance.now();
    if (earlyMs > 0) await sleep(earlyMs);
    await addEvent(arena.cluster, event);
  };
  const storm = forEach(stormOf(population, count), send).finally(() => over.abort());
  const joinsMs: number[] = [];
  const joinMeanwhile = async (): Promise<void> => {
    do {
      joinsMs.push(await arena.join(workingNode(`storm-joiner-${randomUUID()}`)));
      await sleep(STORM_JOIN_GAP_MS);
    } while (!over.signal.aborted);
  };
  await Promise.all([storm, joinMeanwhile()]);
  const seconds = (performance.now() - startedMs) / 1000;
  return { stormEventsPerSecond: count / seconds, stormJoinMedianMs: percentile(joinsMs, 50) };
}

export async function measureStorm(arena: Arena, population: Population, { operator }: Running): Promise<Storm> {
  const sickFound = async (): Promise<boolean> =>
    (await getPool(arena.cluster, 'all')).status?.nodes?.unhealthy === population.sickNodes;
  await eventually(sickFound, { timeoutMs: PATIENCE_MS, intervalMs: 250 });
  const storm = await joinInStorm(arena, population, { eventsPerNode: STORM_EVENTS_PER_NODE });
  await idle(operator.pid);
  // The Events about pods that run must have made no other node sick.
  await eventually(sickFound);
  return { ...storm, stormPeakMiB: peakMiB(operator.pid) };
}
