import { isUnhealthy } from '../../api/finding.ts';
import { groupBy } from '../../model/group.ts';
import { plural } from '../../model/text.ts';
import type { Prerequisite } from '../../advice/readiness.ts';
import { checksColumn, printFindings, printNames, stateText, tallyFindings, tallyStates } from '../fleet/findings.ts';
import { PROGRAM_NAME } from '../command.ts';
import { styled, type Terminal } from '../output/terminal.ts';
import type { NodeStatus, NodeSummary, Rollout, StatusReport } from './report.ts';

const NODE_COLUMNS = ['NODE', 'STATUS', 'WINDOWS', 'RUNTIME', 'KUBELET'];

/** `whyDefaults` is set when no pool was there to judge by. */
export function printStatus(
  terminal: Terminal,
  { pools, unpooled, findings, readiness }: StatusReport & { readiness: readonly Prerequisite[] },
  whyDefaults: string | undefined,
): void {
  if (whyDefaults)
    terminal.line(`${whyDefaults}, so the defaults judge every Windows node. "winpool init" drafts pools.`);
  printReadiness(terminal, readiness);
  for (const { name, mode, nodes, remediation } of pools) {
    const title = whyDefaults ? 'By the defaults' : `Pool ${name} (${mode ?? 'invalid'})`;
    terminal.line(styled('bold', title), `, ${tallyStates(nodes)}`);
    const rows = nodes.map((node) => [...nodeCells(node), stateText(node.state), checksColumn(node.checks)]);
    if (rows.length > 0) terminal.table([...NODE_COLUMNS, 'VERDICT', 'FINDINGS'], rows);
    if (remediation) printRollout(terminal, remediation);
    terminal.line();
  }
  if (unpooled.length > 0) {
    terminal.line(styled('bold', 'In no pool'), `, ${plural(unpooled.length, 'node')}`);
    terminal.table(NODE_COLUMNS, unpooled.map(nodeCells));
    terminal.line();
  }
  printExemptions(terminal, [...pools.flatMap(({ nodes }) => nodes), ...unpooled]);
  printFindings(terminal, findings);
  const recorded = findings.filter((finding) => finding.recorded).length;
  if (recorded > 0)
    terminal.line(
      `${plural(recorded, 'finding')} could not be checked here, and ${recorded === 1 ? 'is' : 'are'} as the operator recorded.`,
    );
  const failing = findings.find(({ result, node }) => result === 'Fail' && node !== undefined);
  if (failing) terminal.line(`For the fix on a node's platform: ${PROGRAM_NAME} node ${failing.node}`);
  terminal.line(`Findings: ${tallyFindings(findings)}.`);
}

function printRollout(terminal: Terminal, { phase, message, active, waiting, completed }: Rollout): void {
  terminal.line(`Remediation: ${phase}; ${completed} done, ${active.length} active, ${waiting} waiting`);
  // A halt is among the findings.
  if (phase !== 'Halted') terminal.line(`  ${message}`);
}

function printExemptions(terminal: Terminal, nodes: readonly NodeSummary[]): void {
  const byTime = groupBy(
    nodes.filter(({ exemptUntil }) => exemptUntil),
    ({ exemptUntil }) => exemptUntil ?? '',
  );
  for (const [until, exempt] of byTime) {
    printNames(terminal, `Exempt until ${until}`, [...new Set(exempt.map(({ name }) => name))]);
  }
  if (byTime.size > 0) terminal.line();
}

function nodeCells(node: NodeSummary & Partial<NodeStatus>): string[] {
  const status = [
    node.ready ? 'Ready' : 'NotReady',
    node.ready && isUnhealthy(node.checks ?? []) && 'Unhealthy',
    node.cordoned && 'SchedulingDisabled',
    node.gated && 'Gated',
    node.quarantined && 'Quarantined',
    node.quarantineBlocked && 'QuarantineBlocked',
    node.remediating && 'Remediating',
    node.exemptUntil && 'Exempt',
  ];
  const versions = [node.kernelVersion, node.runtimeVersion, node.kubeletVersion];
  return [node.name, status.filter(Boolean).join(','), ...versions.map((text) => text || '<unknown>')];
}

function printReadiness(terminal: Terminal, readiness: readonly Prerequisite[]): void {
  const count = (wanted: string): number => readiness.filter(({ state }) => state === wanted).length;
  const unknown = new Set(readiness.filter(({ state }) => state === 'Unknown').map(({ category }) => category));
  const which = unknown.size > 0 ? ` (${[...unknown].join(', ')})` : '';
  const tally = `${count('Met')} met, ${count('Missing')} missing, ${count('Unknown')} unknown`;
  terminal.line(
    styled('bold', 'Windows Operational Readiness'),
    ` prerequisites: ${tally}${which}. This is not a conformance result.`,
  );
  const rows = readiness
    .filter(({ state }) => state === 'Missing')
    .map(({ category, prerequisite, observed }) => [category, styled('yellow', prerequisite), observed]);
  if (rows.length > 0) terminal.table(['CATEGORY', 'MISSING', 'OBSERVED'], rows);
  terminal.line();
}
