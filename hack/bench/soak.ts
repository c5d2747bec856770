// With every feature on, nodes, pools and pods come and go under names never used again, so anything kept by name is a leak that shows.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  addPod,
  addStuckPod,
  applyPool,
  deletePool,
  eventually,
  NODES,
  removeTaint,
  runningPod,
  SAYS,
  startKubelets,
  windowsNode,
  type Kubelet,
  type Operator,
} from '../testbed/index.ts';
import { names, type Arena } from './arena.ts';
import { prepareWinpool } from './contenders.ts';
import { allowEverything, CURRENT_KERNEL, EVERY_CHECK, OVERDUE_KERNEL, REMEDIATION } from './everything.ts';
import { KUBELET_SPEC } from './kubelets.ts';
import { poolsSettled } from './operation.ts';
import { populate } from './pods.ts';
import { figure, markdownTable } from './report.ts';
import type { Settings } from './settings.ts';
import type { Target } from './targets.ts';
import { idle } from './usage.ts';

interface Footprint {
  nodesGone: number;
  heapMiB: number;
  codeMiB: number;
  timers: number;
  series: number;
  ownSeries: number;
}

const WAVE_NODES = 40;
/** The lasting fleet's pods are in other namespaces. */
const WAVE_PATH = '/api/v1/namespaces/default';
const HOUR_MS = 3_600_000;
/** Lets compiled code and bounded caches reach their size before the first reading. */
const WARM_UP_SHARE = 0.1;
const PERIODS = 4;
/** The operator forgets deleted nodes every ten seconds. */
const SETTLE_MS = 11_000;
/** Long enough that each failing node is deleted with its timer still set. */
const QUARANTINE = { checks: ['UpdateAge', 'PodLifecycle'], after: '1h' };
const SPEC = { ...EVERY_CHECK, labels: { tier: 'soak' }, quarantine: QUARANTINE };

export async function soak(arena: Arena, size: number, settings: Settings): Promise<Target[]> {
  const { cluster } = arena;
  const args = await allowEverything(cluster);
  const flags = { 'windows-priorityclass': KUBELET_SPEC.windowsPriorityClass };
  const kubelet = await (await startKubelets(cluster)).add('shared', { flags });
  await applyPool(cluster, 'all', SPEC);
  const fleet = names('win', size);
  await arena.register(
    fleet.map((name) => windowsNode(name, { fullSize: true, kubelet, kernelVersion: CURRENT_KERNEL })),
  );
  await populate(cluster, fleet);
  const probe = ['--expose-gc', `--import=${join(import.meta.dirname, 'leak-probe.js')}`];
  const operator = await (await prepareWinpool(cluster, settings, probe, args))();
  await poolsSettled(cluster, size);

  let waves = 0;
  const churn = async (seconds: number): Promise<Footprint> => {
    const endMs = performance.now() + seconds * 1000;
    do {
      await wave(arena, `wave-${waves++}`, kubelet);
      if (waves % 50 === 0) console.error(`  ${waves * WAVE_NODES} nodes have come and gone`);
    } while (performance.now() < endMs);
    return { nodesGone: waves * WAVE_NODES, ...(await footprint(operator, size)) };
  };
  const before = await churn(settings.soakSeconds * WARM_UP_SHARE);
  const readings = [before];
  while (readings.length <= PERIODS) readings.push(await churn(settings.soakSeconds / PERIODS));
  console.log(`\n${readingsTable(readings)}`);
  return targetsOf(before, readings[PERIODS / 2] ?? before, readings[PERIODS] ?? before);
}

function readingsTable(readings: Footprint[]): string {
  const titles = {
    heapMiB: 'Heap after collection (MiB)',
    codeMiB: 'Of that, compiled code (MiB)',
    timers: 'Timers',
    series: 'Metric series',
    ownSeries: 'winpool_* series',
  };
  const rows = (Object.keys(titles) as (keyof typeof titles)[]).map((key) => [
    titles[key],
    ...readings.map((reading) => figure(reading[key])),
  ]);
  return markdownTable(['Nodes that have come and gone', ...readings.map(({ nodesGone }) => String(nodesGone))], rows);
}

function targetsOf(before: Footprint, halfway: Footprint, after: Footprint): Target[] {
  const dataBytes = ({ heapMiB, codeMiB }: Footprint): number => (heapMiB - codeMiB) * 2 ** 20;
  return [
    { measure: 'Heap, after / before', value: after.heapMiB / before.heapMiB, limit: 1.1, aim: 1.02 },
    // V8 goes on compiling for many minutes. One name kept in one Map would take more than this limit.
    {
      measure: 'Heap without code, gained for each node of the second half (bytes)',
      value: (dataBytes(after) - dataBytes(halfway)) / (after.nodesGone - halfway.nodesGone),
      limit: 50,
      aim: 0,
    },
    { measure: 'winpool_* series gained', value: after.ownSeries - before.ownSeries, limit: 0 },
    // A request may be in flight, and an HTTP status or a kind of collection may be seen for the first time.
    {
      measure: 'Other series gained',
      value: after.series - after.ownSeries - (before.series - before.ownSeries),
      limit: 20,
      aim: 0,
    },
    { measure: 'Timers gained', value: after.timers - before.timers, limit: 5, aim: 0 },
  ];
}

/**
 * Half the nodes join a pool of the wave's own, which starts a rollout, and half the lasting one. Some are behind on
 * updates, some lose a taint, and some cannot start their pod. Each has a workload of its own, and a label to replace
 * that makes its ownership record unique, so the caches of those are full by the end of the warm-up.
 */
async function wave(arena: Arena, group: string, kubelet: Kubelet): Promise<void> {
  const { cluster } = arena;
  const nodeSelector = { matchLabels: { group } };
  await applyPool(cluster, group, { ...SPEC, priority: 1, nodeSelector, remediation: REMEDIATION });
  const lives = names(group, WAVE_NODES).map(async (name, index) => {
    const kernelVersion = index % 3 === 0 ? OVERDUE_KERNEL : CURRENT_KERNEL;
    const labels = { wave: group, group: index % 2 ? group : 'none', tier: name };
    await arena.join(windowsNode(name, { fullSize: true, kubelet, kernelVersion, labels }));
    if (index % 5 === 0) await removeTaint(cluster, name, 'os');
    const pod = { node: name, namespace: 'default', owner: `ReplicaSet/${name}-5d9c7b`, atMs: Date.now() - HOUR_MS };
    await (index % 7 === 0 ? addStuckPod(cluster, name, SAYS.hns, pod) : addPod(cluster, runningPod(name, pod)));
  });
  await Promise.all(lives);
  // Long enough for the pool's status and series to be written.
  await sleep(1200);
  const gone = [
    `${NODES}?labelSelector=wave%3D${group}`,
    `${WAVE_PATH}/pods?gracePeriodSeconds=0`,
    `${WAVE_PATH}/events`,
  ];
  await Promise.all([deletePool(cluster, group), ...gone.map((path) => cluster.api.delete(path))]);
  kubelet.requests.length = 0;
}

async function footprint(operator: Operator, size: number): Promise<Omit<Footprint, 'nodesGone'>> {
  await eventually(async () => assert.equal((await operator.metrics()).value('winpool_nodes', { pool: 'all' }), size));
  await sleep(SETTLE_MS);
  await idle(operator.pid);
  const { samples } = await operator.metrics();
  operator.stdout = '';
  operator.signal('SIGUSR2');
  const probed = await eventually(
    () => JSON.parse(operator.stdout) as Pick<Footprint, 'heapMiB' | 'codeMiB' | 'timers'>,
  );
  return {
    ...probed,
    series: samples.length,
    ownSeries: samples.filter(({ name }) => name.startsWith('winpool_')).length,
  };
}
