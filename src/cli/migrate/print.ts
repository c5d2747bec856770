import { plural, someOf } from '../../model/text.ts';
import { windowsName } from '../../workloads/fleet.ts';
import type { Verdict } from '../../workloads/migrate.ts';
import { describeOwner } from '../../workloads/workload.ts';
import { styled, type Style, type Terminal, type Text } from '../output/terminal.ts';
import type { Unchecked } from '../workloads/manifests.ts';
import { printUnchecked } from '../workloads/print.ts';
import type { MigrateReport, WorkloadMove } from './report.ts';

const STYLES: Record<Verdict, Style> = {
  Ready: 'green',
  NeedsSelector: 'yellow',
  NeedsRebuild: 'red',
  Unknown: 'cyan',
};

const verdictText = (verdict: Verdict): Text => styled(STYLES[verdict], verdict);
const where = (source: string | undefined): string => (source ? ` (${source})` : '');

/** `scope` completes "3 Windows workloads ...". */
export function printMigration(
  terminal: Terminal,
  report: MigrateReport & { unchecked: Unchecked[] },
  scope: string,
): void {
  const { workloads, summary } = report;
  if (workloads.length > 0) {
    const rows = workloads.map(({ namespace, kind, name, verdict, images }) => {
      const deciding = images.filter((image) => image.verdict === verdict).map(({ image }) => image);
      return [namespace, `${kind}/${name}`, verdictText(verdict), someOf([...new Set(deciding)], 2)];
    });
    terminal.table(['NAMESPACE', 'WORKLOAD', 'VERDICT', 'IMAGES'], rows);
    terminal.line();
  }
  for (const move of workloads.filter(({ verdict }) => verdict !== 'Ready')) printMove(terminal, move);
  printUnchecked(terminal, report.unchecked);

  const counts = Object.entries(summary.verdicts).map(([verdict, count]) => `${count} ${verdict}`);
  const target = windowsName(report.target);
  terminal.line(`${plural(workloads.length, 'Windows workload')} ${scope}, for ${target}: ${counts.join(', ')}.`);
  const steps = stepsLeft(summary, target);
  if (steps.length > 0) terminal.line('Before the last old node can go:');
  for (const step of steps) terminal.line(`  - ${step}`);
}

function printMove(terminal: Terminal, move: WorkloadMove): void {
  terminal.line(verdictText(move.verdict), ': ', styled('bold', describeOwner(move)), where(move.source));
  for (const { container, init, injected, image, message, source } of move.images) {
    const role = `${injected ? 'injected ' : ''}${init ? 'init ' : ''}container ${container}`;
    terminal.line(`  ${role}${where(source)}: ${image} ${message}`);
  }
  for (const { message, source } of move.pins) terminal.line(`  ${message}${where(source)}`);
  if (move.doubt) terminal.line(`  ${move.doubt}`);
  if (move.fix) terminal.block(move.fix, '    ');
  terminal.line();
}

function stepsLeft(summary: MigrateReport['summary'], target: string): string[] {
  const { verdicts, imagesToRebuild, undecided, targetNodes, oldNodes = [], poolsWithoutTarget, pinned } = summary;
  const old = oldNodes.map(({ release, nodes }) => `${plural(nodes, 'node')} of ${release}`);
  return [
    ...imagesToRebuild.map(
      ({ image, workloads }) => `Rebuild or replace ${image}, for ${plural(workloads, 'workload')}.`,
    ),
    verdicts.Unknown > 0 && `Find out about ${plural(verdicts.Unknown, 'workload')} whose verdict is Unknown.`,
    undecided.length > 0 &&
      `Check that these are for Linux, since an image or RuntimeClass of each could not be read: ${someOf(undecided.map(describeOwner))}.`,
    poolsWithoutTarget.length > 0 &&
      `Keep the new nodes out of the pools whose builds leave them out, or add the release there: ${someOf(poolsWithoutTarget)}.`,
    targetNodes === 0 && `Add ${target} nodes. There is none yet, so images were picked as a current containerd would.`,
    pinned > 0 && `Change what keeps ${plural(pinned, 'workload')} off ${target}.`,
    old.length > 0 && `Drain and delete ${old.join(' and ')}.`,
  ].filter((step) => step !== false);
}
