// Markdown, so that a run can be pasted into docs/performance.md.
import { availableParallelism, cpus, loadavg, totalmem } from 'node:os';
import { output, tool } from '../testbed/index.ts';
import type { Measurements } from './scenarios.ts';
import type { Settings } from './settings.ts';
import { verdictOf, type Run, type Target } from './targets.ts';

const TITLES: Record<keyof Measurements, string> = {
  coldStartSeconds: 'Cold start (s)',
  cpuSeconds: 'CPU (s)',
  peakMiB: 'Peak memory (MiB)',
  writesPerNode: 'Writes a node',
  joinMedianMs: 'Join, median (ms)',
  joinP95Ms: 'Join, p95 (ms)',
  midJoinMs: 'Join during cold start (ms)',
  settledSeconds: 'Every verdict in status (s)',
  settledCpuSeconds: 'Every verdict in status: CPU (s)',
  statusKiB: 'Status (KiB)',
  scrapeMs: 'Scrape (ms)',
  series: 'Metric series',
  leaseGapSeconds: 'Between lease renewals (s)',
  editSeconds: 'Edit of every pool (s)',
  editCpuSeconds: 'Edit of every pool: CPU (s)',
  quarantineSeconds: 'Beside a slow pool: quarantine (s)',
  auditSeconds: 'Beside a slow pool: switch to Audit (s)',
  watchedColdStartRatio: 'Pods watched / not: cold start',
  watchedJoinRatio: 'Pods watched / not: join',
  watchedStormJoinRatio: 'Pods watched / not: join in a storm',
  watchedOverKubectlRatio: 'Pods watched / Events watched by kubectl: join in a storm',
  stormEventsPerSecond: 'Storm: Events a second',
  stormJoinMedianMs: 'Storm: join, median (ms)',
  stormPeakMiB: 'Storm: peak memory (MiB)',
  repairedNodes: 'Rollout: nodes repaired',
  rolloutSeconds: 'Rollout (s)',
  restWrites: 'At rest: writes',
  restCpuPercent: 'At rest: CPU (% of a core)',
  heartbeatWrites: 'Heartbeats: writes',
  heartbeatCpuMs: 'Heartbeats: CPU each (ms)',
  heartbeatPeakMiB: 'Heartbeats: peak memory (MiB)',
  restartWrites: 'Restart: writes',
  restartSeconds: 'Restart: all judged (s)',
  stolenPercent: 'CPU stolen from this machine (%)',
};

export function figure(value: number | undefined): string {
  if (value === undefined) return '';
  return Number.isInteger(value) || value >= 100 ? value.toFixed(0) : value.toPrecision(3);
}

export function markdownTable(header: string[], rows: string[][]): string {
  const widths = header.map((title, column) =>
    Math.max(3, title.length, ...rows.map((row) => row[column]?.length ?? 0)),
  );
  const line = (cells: string[]): string =>
    `| ${cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`;
  return [header, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('\n');
}

/** One column for each run of one size. */
export function runsTable(runs: Run[]): string {
  const rows = (Object.keys(TITLES) as (keyof Measurements)[])
    .filter((key) => runs.some(({ measurements }) => key in measurements))
    .map((key) => [TITLES[key], ...runs.map(({ measurements }) => figure(measurements[key]))]);
  return markdownTable([`${runs[0]?.size} nodes`, ...runs.map(({ scenario }) => scenario)], rows);
}

export function targetsTable(targets: Target[]): string {
  const rows = targets.map((row) => [
    row.measure,
    figure(row.value),
    String(row.limit),
    String(row.aim ?? ''),
    verdictOf(row),
  ]);
  return markdownTable(['Target', 'Measured', 'At most', 'Aim', 'Result'], rows);
}

export async function describeMachine({ node, guards }: Settings): Promise<string> {
  const versionOf = async (program: string): Promise<string> =>
    (await output(program, ['--version'])).split('\n')[0] ?? '';
  return [
    `${availableParallelism()} cores (${cpus()[0]?.model})`,
    `${Math.round(totalmem() / 2 ** 30)} GiB`,
    `load ${loadavg()[0]?.toFixed(1)} at the start`,
    await versionOf(await tool('kube-apiserver')),
    (await versionOf(await tool('etcd'))).replace(' Version:', ''),
    `Node.js ${await versionOf(node ?? (await tool('node24')))}`,
    `admission guards ${guards ? 'on' : 'off'}`,
  ].join(', ');
}
