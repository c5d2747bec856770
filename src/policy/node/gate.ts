// The startup gate: when the taints that a node registered with are lifted.
import type { PoolSpec } from '../../api/pool.ts';
import { DEFAULT_GATE_CHECKS } from '../../api/schema/actions.ts';
import { parseDurationMs } from '../../model/time.ts';
import { countsAsPassing } from '../../api/finding.ts';
import { awaitedDaemonSets } from '../checks/daemon-sets.ts';
import { isExempt, type OwnedNode } from './quarantine.ts';

export function isGateCheck({ startupGate }: PoolSpec, check: string): boolean {
  return (startupGate?.checks ?? DEFAULT_GATE_CHECKS).some((name) => name === check);
}

/** NodeConditions passes until a trouble has lasted, but a new node has yet to show that it works at all. */
export function gateAwaitsConditions(spec: PoolSpec, { troubles }: OwnedNode['node']): boolean {
  return isGateCheck(spec, 'NodeConditions') && troubles !== undefined;
}

/** Counted from the node's creation, so that a restart does not start it again. */
export function gateTimeoutAtMs({ node, spec }: OwnedNode): number {
  return node.createdMs + (parseDurationMs(spec.startupGate?.unknownTimeout ?? '') ?? 0);
}

/** `marksLand`: the same write carries all of the node's marks. */
export function gateOpens(owned: OwnedNode, marksLand: boolean): boolean {
  const { node, spec, nowMs } = owned;
  if (!spec.startupGate) return false;
  if (isExempt(node, nowMs)) return true;
  if (!marksLand || owned.failures.some(({ check }) => isGateCheck(spec, check))) return false;
  const unknown = owned.findings.filter(
    (one) => one.result === 'Unknown' && !countsAsPassing(one) && isGateCheck(spec, one.check),
  );
  // A node that waited out the timeout while the operator was down still gets its first read.
  if (unknown.some(({ gap }) => gap === 'pending')) return false;
  const waits = unknown.length > 0 || gateAwaitsConditions(spec, node) || awaitedDaemonSets(owned).length > 0;
  return !waits || nowMs >= gateTimeoutAtMs(owned);
}
