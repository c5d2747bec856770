import { plural } from '../../model/text.ts';
import { printFindings } from '../fleet/findings.ts';
import { resultText, styled, type Terminal, type Text } from '../output/terminal.ts';
import { catalogCaveat, tally, versionText, type NodeUpdates, type UpdatesReport } from './report.ts';

const COLUMNS = ['NODE', 'POOL', 'WINDOWS', 'UPDATE', 'RELEASED', 'BEHIND', 'MISSING', 'RESULT'];
const MAX_KBS_SHOWN = 3;

export function printUpdates(terminal: Terminal, report: UpdatesReport): void {
  for (const { name, time, catalog } of report.clusters) {
    const title = styled('bold', `Cluster ${name}`);
    if (!catalog) {
      terminal.line(title, ' could not be read.');
    } else {
      const nodes = report.nodes.filter(({ cluster }) => cluster === name);
      terminal.line(title, ` at ${time}, by the catalog of ${catalog.asOf}`);
      if (nodes.length > 0) terminal.table(COLUMNS, nodes.map(cellsOf));
    }
    terminal.line();
    printFindings(
      terminal,
      report.findings.filter(({ cluster }) => cluster === name),
    );
  }
  const { nodes, current, behind, unknown } = tally(report.nodes);
  terminal.line(`${plural(nodes, 'Windows node')}: ${current} current, ${behind} behind, ${unknown} unknown.`);
  if (report.nodes.some(({ missing, result }) => missing?.length && result === null)) {
    terminal.line('Being behind fails a node only in a pool with "updates: {}".');
  }
  const caveat = catalogCaveat(report);
  if (caveat) terminal.line(styled('yellow', caveat), ' See: winpool catalog --help');
}

function cellsOf(row: NodeUpdates): Text[] {
  const { node, pool, kb, released, missing, daysBehind, result } = row;
  return [
    node,
    pool ?? '<none>',
    versionText(row),
    kb ?? '<unknown>',
    released ?? '<unknown>',
    daysBehind === null ? '<unknown>' : `${daysBehind}d`,
    missing ? missingText(missing) : '<unknown>',
    result ? resultText(result) : '<none>',
  ];
}

/** The other formats list them all. */
function missingText(kbs: readonly string[]): string {
  if (kbs.length === 0) return '<none>';
  return kbs.length <= MAX_KBS_SHOWN ? kbs.join(',') : `${kbs[0]}..${kbs.at(-1)} (${kbs.length})`;
}
