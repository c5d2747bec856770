import { allowWatchingPods, applyPool, linuxNode, type Node } from '../testbed/index.ts';
import { benchNode, names, type Arena } from './arena.ts';
import { patchBlindly, preparePeer } from './contenders.ts';
import { measureEdit, type Edit } from './edit.ts';
import { everything, type Rollout } from './everything.ts';
import { KUBELET_SPEC, startFleetKubelets } from './kubelets.ts';
import { measureNeighbour, type Neighbour } from './neighbour.ts';
import { operate, type Operation } from './operation.ts';
import { measureStorm, populate, workingNode, type Storm } from './pods.ts';
import { race } from './race.ts';
import type { Scenario, Settings } from './settings.ts';
import { measureSteady, type Steady } from './steady.ts';
import { compareWatching, type Watching } from './watching.ts';

export type Measurements = Partial<
  Operation & Steady & Edit & Neighbour & Watching & Storm & Rollout & { stolenPercent: number }
>;
type Play = (arena: Arena, size: number, settings: Settings) => Promise<Measurements>;

/** 200 pools, and 50 Windows nodes among Linux ones, at a size of 5,000. */
const NODES_PER_POOL = 25;
const LINUX_PER_WINDOWS = 100;
/** The edit is of 200 pools in a fleet of 1,000, at any size from there up. */
const EDITED_NODES = 1000;
const NODES_PER_EDITED_POOL = 5;

const nothingMore = async (): Promise<object> => ({});

async function plainFleet(arena: Arena, size: number): Promise<string[]> {
  const due = names('win', size);
  await arena.register(due.map((name) => benchNode(name)));
  return due;
}

async function groupedFleet(
  arena: Arena,
  size: number,
  nodesPerPool: number,
): Promise<{ due: string[]; joiner: (name: string) => Node }> {
  const groups = names('group', Math.ceil(size / nodesPerPool));
  for (const group of groups) await applyPool(arena.cluster, group, { nodeSelector: { matchLabels: { group } } });
  let built = 0;
  const joiner = (name: string): Node => benchNode(name, { labels: { group: groups[built++ % groups.length] } });
  const due = names('win', size);
  await arena.register(due.map(joiner));
  return { due, joiner };
}

export const PLAYS: Record<Scenario, Play> = {
  async floor(arena, size) {
    const due = await plainFleet(arena, size);
    const startedMs = performance.now();
    const [doneMs] = await Promise.all([arena.tainted(due), patchBlindly(arena.cluster, due)]);
    return { coldStartSeconds: (doneMs - startedMs) / 1000 };
  },

  async peer(arena, size, { joins }) {
    const due = await plainFleet(arena, size);
    const [result] = await race(arena, { due, joins, launch: await preparePeer(arena.cluster) });
    return result;
  },

  async winpool(arena, size, settings) {
    await applyPool(arena.cluster, 'all');
    const due = await plainFleet(arena, size);
    const judged = size === settings.sizes.at(-1);
    return operate(arena, settings, { due }, judged ? (running) => measureSteady(arena, due, running) : nothingMore);
  },

  async pools(arena, size, settings) {
    return operate(arena, settings, await groupedFleet(arena, size, NODES_PER_POOL), nothingMore);
  },

  async edit(arena, size, settings) {
    const nodes = Math.min(size, EDITED_NODES);
    const course = await groupedFleet(arena, nodes, NODES_PER_EDITED_POOL);
    return operate(arena, settings, course, ({ operator }) => measureEdit(arena.cluster, operator, nodes));
  },

  neighbour: (arena, size, settings) => measureNeighbour(arena, Math.min(size, EDITED_NODES), settings),

  async linux(arena, size, settings) {
    await applyPool(arena.cluster, 'all');
    const due = names('win', Math.ceil(size / LINUX_PER_WINDOWS));
    const others = names('linux', size).map((name) => linuxNode(name, { fullSize: true }));
    await arena.register([...others, ...due.map((name) => benchNode(name))]);
    return operate(arena, settings, { due }, nothingMore);
  },

  async pods(arena, size, settings) {
    await allowWatchingPods(arena.cluster);
    const due = names('win', size);
    await arena.register(due.map(workingNode));
    const population = await populate(arena.cluster, due);
    const comparison = await compareWatching(arena, due, population, settings);
    await applyPool(arena.cluster, 'all', { health: {} });
    const course = { due, joiner: workingNode, args: ['--watch-pods'] };
    const watched = await operate(arena, settings, course, (running) => measureStorm(arena, population, running));
    return { ...comparison, ...watched };
  },

  async kubelets(arena, size, settings) {
    await applyPool(arena.cluster, 'all', { kubelet: KUBELET_SPEC });
    const due = names('win', size);
    const kubelets = await startFleetKubelets(arena.cluster, due, settings.joins);
    const joiner = (name: string): Node => benchNode(name, { kubelet: kubelets.get(name) });
    await arena.register(due.map(joiner));
    return operate(arena, settings, { due, joiner }, nothingMore);
  },

  everything,
};
