// What the measurements must reach.
import type { Measurements } from './scenarios.ts';
import type { Scenario } from './settings.ts';
import { percentile } from './usage.ts';

export interface Run {
  scenario: Scenario;
  size: number;
  measurements: Measurements;
}

export interface Target {
  measure: string;
  value: number;
  /** At most. */
  limit: number;
  aim?: number;
}

type Key = keyof Measurements;
type Row = [measure: string, value: number, limit: number, aim?: number];

/** How far a variation may exceed the plain fleet and still be called flat. */
const FLAT = 1.5;
const FLAT_AIM = 1.1;
const VARIATIONS = ['pools', 'linux', 'kubelets'] as const;

/** The targets that these runs can be judged by. */
export function targetsOf(runs: Run[], memoryLimitMiB: number): Target[] {
  const sizes = runs.map(({ size }) => size);
  const [small, large] = [Math.min(...sizes), Math.max(...sizes)];
  const of = (scenario: Scenario, key: Key, size = large): number =>
    runs.find((run) => run.scenario === scenario && run.size === size)?.measurements[key] ?? NaN;
  const versus = (scenario: Scenario, other: Scenario, key: Key): number => of(scenario, key) / of(other, key);
  const growth = (key: Key): number => (small < large ? of('winpool', key) / of('winpool', key, small) : NaN);
  const worst = (...keys: Key[]): number => {
    const own = runs.filter(({ scenario }) => scenario !== 'peer' && scenario !== 'floor');
    return Math.max(...own.flatMap(({ measurements }) => keys.flatMap((key) => measurements[key] ?? [])));
  };

  const rows: Row[] = [
    ['Cold start / peer', versus('winpool', 'peer', 'coldStartSeconds'), 0.7, 0.6],
    ['Peak memory / peer', versus('winpool', 'peer', 'peakMiB'), 0.4, 0.33],
    ['CPU / peer', versus('winpool', 'peer', 'cpuSeconds'), 0.5, 0.4],
    ['Join, median / peer', versus('winpool', 'peer', 'joinMedianMs'), 0.9, 0.75],
    ['CPU, edit of every pool / cold start', of('edit', 'editCpuSeconds') / of('edit', 'settledCpuSeconds'), 1],
    ['Quarantine or Audit beside a slow pool (s)', worst('quarantineSeconds', 'auditSeconds'), 3],
    ['Writes a node', of('winpool', 'writesPerNode'), 1],
    ['Writes at rest', worst('restWrites'), 0],
    ['Writes under heartbeats', worst('heartbeatWrites'), 0],
    ['Writes after a restart', worst('restartWrites'), 0],
    [`Cold start, ${large} / ${small} nodes`, growth('coldStartSeconds'), large / small],
    [`Peak memory, ${large} / ${small} nodes`, growth('peakMiB'), large / small],
    ['Peak memory, heartbeats / plain', of('winpool', 'heartbeatPeakMiB') / of('winpool', 'peakMiB'), FLAT, FLAT_AIM],
    ...VARIATIONS.flatMap((name): Row[] => [
      [`Cold start, ${name} / plain`, versus(name, 'winpool', 'coldStartSeconds'), FLAT, FLAT_AIM],
      [`Peak memory, ${name} / plain`, versus(name, 'winpool', 'peakMiB'), FLAT, FLAT_AIM],
      [`Join, median, ${name} / plain`, versus(name, 'winpool', 'joinMedianMs'), FLAT, FLAT_AIM],
    ]),
    ['Cold start, pods watched / not', of('pods', 'watchedColdStartRatio'), FLAT_AIM, 1],
    ['Join, median, pods watched / not', of('pods', 'watchedJoinRatio'), FLAT_AIM, 1],
    ['Join in a storm, median, watched by winpool / by kubectl', of('pods', 'watchedOverKubectlRatio'), FLAT_AIM, 1],
    ['Join in a storm of Events, median (ms)', of('pods', 'stormJoinMedianMs'), 1000],
    ['Peak memory with pods and a storm (MiB)', of('pods', 'stormPeakMiB'), 256],
    ['Join during a cold start, worst (ms)', worst('midJoinMs'), 1000],
    ['Metrics scrape, worst (ms)', worst('scrapeMs'), 1000, 100],
    ['Between lease renewals, worst (s)', worst('leaseGapSeconds'), 10, 3],
    ['Status, largest (KiB)', worst('statusKiB'), 64],
    [
      `Peak memory, worst / the Deployment's limit`,
      worst('peakMiB', 'heartbeatPeakMiB', 'stormPeakMiB') / memoryLimitMiB,
      0.67,
      0.5,
    ],
  ];
  return rows.flatMap(([measure, value, limit, aim]) => (Number.isFinite(value) ? { measure, value, limit, aim } : []));
}

/** Takes the same targets from several runs. A limit of 0 forbids something, so there the worst run counts. */
export function medianTargets(runs: Target[][]): Target[] {
  return (runs[0] ?? []).map((target) => {
    const values = runs.flat().flatMap(({ measure, value }) => (measure === target.measure ? value : []));
    // Just over half, so that of an even number of runs the worse middle one counts.
    return { ...target, value: percentile(values, target.limit === 0 ? 100 : 50.001) };
  });
}

export function verdictOf({ value, limit, aim }: Target): 'MISSED' | 'met' | 'met the aim' {
  if (value > limit) return 'MISSED';
  return aim !== undefined && value <= aim ? 'met the aim' : 'met';
}
