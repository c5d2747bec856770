// Whether --watch-pods slows taints. An API server that holds the pods is slower for everyone, so both sides use one.
import { applyPool } from '../testbed/index.ts';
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
}

const MEASURES = {
  coldStartSeconds: 'Cold start (s)',
  joinMedianMs: 'Join (ms)',
  stormJoinMedianMs: 'Join in a storm (ms)',
};
type Measure = keyof typeof MEASURES;
type Turn = Record<Measure, number>;

/** A machine's speed drifts by more than the difference looked for, so only turns that follow each other are compared. */
const PAIRS = 5;
/** One garbage collection of this API server can outlast 100 joins, and would then decide their median. */
const JOINS_FACTOR = 4;
/** A fixed rate, so that both sides get the same storm: that of 4,000 stuck pods that each fail every ten seconds. */
const STORM = { eventsPerNode: 1, perSecond: 400 };

export async function compareWatching(
  arena: Arena,
  due: string[],
  population: Population,
  settings: Settings,
): Promise<Watching> {
  const { cluster } = arena;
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
    const storm = await joinInStorm(arena, population, STORM);
    await operator.kill();
    await arena.rewind(due);
    return { ...result, ...storm };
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
    watchedStormJoinRatio: ratio('stormJoinMedianMs'),
  };
}
