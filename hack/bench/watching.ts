// Whether --watch-pods slows taints. An API server that holds the pods is slower for everyone, so both sides use one.
import assert from 'node:assert/strict';
import { WATCH_SELECTOR } from '../../src/policy/health/pod-events.ts';
import { applyPool, Child, tool, type Cluster } from '../testbed/index.ts';
import type { Arena } from './arena.ts';
import { prepareWinpool } from './contenders.ts';
import { poolsSettled } from './operation.ts';
import { joinInStorm, workingNode, type Population } from './pods.ts';
import { race } from './race.ts';
import { figure, markdownTable } from './report.ts';
import type { Settings } from './settings.ts';
import { percentile } from './usage.ts';

/** With the flag to without it, as the median of the pairs. */
export interface Watching {
  watchedColdStartRatio: number;
  watchedJoinRatio: number;
  watchedStormJoinRatio: number;
  /** The same, but without the flag kubectl watches the Events, so that both sides pay for serving one watch. */
  watchedOverKubectlRatio: number;
}

const MEASURES = {
  coldStartSeconds: 'Cold start (s)',
  joinMedianMs: 'Join (ms)',
  stormJoinMs: 'Join in a storm (ms)',
  stormWatchedJoinMs: 'Join in a storm that winpool or else kubectl watches (ms)',
};
type Measure = keyof typeof MEASURES;
type Turn = Record<Measure, number>;

/** A machine's speed drifts by more than the difference looked for, so only turns that follow each other are compared. */
const PAIRS = 5;
/** One garbage collection of this API server can outlast 100 joins, and would then decide their median. */
const JOINS_FACTOR = 4;
/** A fixed rate, so that both sides get the same storm: that of 4,000 stuck pods that each fail every ten seconds. */
const STORM = { eventsPerNode: 1, perSecond: 400 };

/** Has the API server send the operator's Events to a client that throws them away, for as long as `work` takes. */
async function whileKubectlWatches<T>({ api, kubeconfig }: Cluster, work: () => Promise<T>): Promise<T> {
  const { metadata } = await api.get<{ metadata: { resourceVersion: string } }>('/api/v1/events?limit=1');
  const { resourceVersion } = metadata;
  const query = new URLSearchParams({ watch: 'true', fieldSelector: WATCH_SELECTOR, resourceVersion });
  const command = [
    await tool('kubectl'),
    `--kubeconfig=${kubeconfig}`,
    'get',
    `--raw=/api/v1/events?${query.toString()}`,
  ];
  // Reading its output here would delay this process, which is the one that times the joins.
  const kubectl = new Child('sh', ['-c', 'exec "$@" >/dev/null', 'sh', ...command]);
  try {
    const result = await work();
    assert.ok(kubectl.running, `kubectl stopped watching:\n${kubectl.tail()}`);
    return result;
  } finally {
    await kubectl.kill();
  }
}

export async function compareWatching(
  arena: Arena,
  due: string[],
  population: Population,
  settings: Settings,
): Promise<Watching> {
  const { cluster } = arena;
  const storm = async (): Promise<number> => {
    // This makes the API server collect its garbage now, and not in one side's storm.
    await cluster.api.get('/debug/pprof/heap?gc=1');
    return (await joinInStorm(arena, population, STORM)).stormJoinMedianMs;
  };
  const turn = async (watching: boolean): Promise<Turn> => {
    console.error(`  A turn ${watching ? 'with' : 'without'} --watch-pods`);
    await applyPool(cluster, 'all', watching ? { health: {} } : {});
    const [result, operator] = await race(arena, {
      due,
      joins: settings.joins * JOINS_FACTOR,
      joiner: workingNode,
      launch: await prepareWinpool(cluster, settings, [], watching ? ['--watch-pods'] : []),
      settle: () => poolsSettled(cluster, due.length),
    });
    const stormJoinMs = await storm();
    const stormWatchedJoinMs = watching ? stormJoinMs : await whileKubectlWatches(cluster, storm);
    await operator.kill();
    await arena.rewind(due);
    return { ...result, stormJoinMs, stormWatchedJoinMs };
  };
  const pairs: { watched: Turn; unwatched: Turn }[] = [];
  while (pairs.length < PAIRS) {
    // Each side goes first in every other pair.
    pairs.push(
      pairs.length % 2 === 0
        ? { watched: await turn(true), unwatched: await turn(false) }
        : { unwatched: await turn(false), watched: await turn(true) },
    );
  }

  const rows = (Object.keys(MEASURES) as Measure[]).map((key) => [
    MEASURES[key],
    ...pairs.map(({ watched, unwatched }) => `${figure(watched[key])} / ${figure(unwatched[key])}`),
  ]);
  console.log(`\n${markdownTable(['Pods watched / not', ...pairs.map((_, index) => `Pair ${index + 1}`)], rows)}`);
  const ratio = (key: Measure): number => {
    const ratios = pairs.map(({ watched, unwatched }) => watched[key] / unwatched[key]);
    return percentile(ratios, 50);
  };
  return {
    watchedColdStartRatio: ratio('coldStartSeconds'),
    watchedJoinRatio: ratio('joinMedianMs'),
    watchedStormJoinRatio: ratio('stormJoinMs'),
    watchedOverKubectlRatio: ratio('stormWatchedJoinMs'),
  };
}
