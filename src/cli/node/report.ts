import type { V1NodeCondition } from '@kubernetes/client-node';
import { platformFix } from '../../advice/node-fixes.ts';
import { PROVISIONER_NAMES, provisionerOf } from '../../advice/provisioner.ts';
import { isHealthCheck, worstFirst, type NodeState } from '../../api/finding.ts';
import { EXEMPT_ANNOTATION } from '../../api/names.ts';
import type { WindowsNode } from '../../model/node.ts';
import { formatTaint } from '../../model/taint.ts';
import { oneLine, someOf } from '../../model/text.ts';
import { formatTime, parseDurationMs } from '../../model/time.ts';
import { judgeFleet, type FleetView, type JudgedNode } from '../../policy/fleet.ts';
import { isGated } from '../../policy/marks/desired.ts';
import { readFailures } from '../../policy/node/failures.ts';
import { gateAwaitsConditions, isGateCheck } from '../../policy/node/gate.ts';
import { quarantinedBy } from '../../policy/pool/members.ts';
import { NO_EVIDENCE, type Evidence } from '../../windows/evidence.ts';
import type { Reported } from '../fleet/findings.ts';
import type { ShownFinding } from '../status/recorded.ts';
import { DEFAULTS_NAME, statusReport, summarise, type NodeSummary } from '../status/report.ts';
import { nodeRemediation, type NodeRemediation } from './remediation.ts';

export interface NodeReport extends NodeSummary {
  /** Null: no pool judges it. */
  state: NodeState | null;
  osImage: string;
  platform: { name: string; group: string | null };
  /** Those that judge it, the owner first. */
  pools: { name: string; mode: string | null; checks: readonly ShownFinding[] }[];
  conditions: { type: string; status: string; reason: string; message: string }[];
  taints: string[];
  holds: Hold[];
  remediation: NodeRemediation;
  /** Those that it fails to start or stop, the longest stuck first. Null: pods could not be read. */
  failingPods: { namespace: string; name: string; step: string; since: string; message: string }[] | null;
  /** The likeliest cause first. */
  findings: Reported[];
}

/** Something that keeps pods off the node, is about to, or has been suspended. */
export interface Hold {
  kind: 'Quarantined' | 'QuarantinePending' | 'Gated' | 'Cordoned' | 'Exempt';
  message: string;
}

interface NodeDetails {
  providerId: string | undefined;
  conditions: readonly V1NodeCondition[];
  /** False if pools may not be listed. */
  poolsKnown: boolean;
}

export function nodeReport(
  fleet: FleetView,
  node: WindowsNode,
  { providerId, conditions, poolsKnown }: NodeDetails,
): NodeReport {
  const status = statusReport(fleet, { poolsKnown });
  const [judged] = judgeFleet(fleet).nodes;
  const owner = judged?.membership.owner?.name;
  const pools = status.pools
    .flatMap(({ name, mode, nodes }) => nodes.map(({ checks }) => ({ name, mode, checks })))
    .sort((a, b) => Number(b.name === owner) - Number(a.name === owner));
  const checks = pools.find(({ name }) => name === owner)?.checks ?? [];
  const { kind, group = null } = provisionerOf(node);
  // What is said of a whole pool was judged from this one node. Only a stall that names the node is true of it.
  const findings = status.findings
    .filter(
      (finding) =>
        finding.node === node.name ||
        finding.message.split(/[\s,]/).some((word) => word.replace(/[.:]$/, '') === node.name),
    )
    .map((finding) => explain(finding, node, fleet, poolsKnown));
  const cause = judged?.plan.verdicts.find(({ pool }) => pool.name === owner)?.listedFailure?.check;
  return {
    ...summarise(node, fleet.nowMs),
    state: pools.length > 0 ? worstState(status.pools.flatMap(({ nodes }) => nodes.map(({ state }) => state))) : null,
    osImage: node.osImage,
    platform: { name: PROVISIONER_NAMES[kind], group },
    pools,
    conditions: conditions.map(({ type, status: value, reason = '', message = '' }) => ({
      type,
      status: value,
      reason,
      message: oneLine(message, 400),
    })),
    taints: node.taints.map(formatTaint),
    holds: judged ? holdsOf(judged, checks, fleet.nowMs) : [],
    failingPods: failingPods(fleet.evidence.get(node.name), fleet.nowMs),
    remediation: nodeRemediation(node, providerId, {
      owner: judged?.membership.owner,
      all: [...fleet.pools.byName.values()],
    }),
    findings: findings.sort((a, b) => worstFirst(a, b) || rankAsCause(a, cause) - rankAsCause(b, cause)),
  };
}

function failingPods({ pods }: Evidence = NO_EVIDENCE, nowMs: number): NodeReport['failingPods'] {
  if (pods?.state !== 'read') return null;
  return pods.value.stuck
    .filter(({ notBeforeMs = 0 }) => notBeforeMs <= nowMs)
    .sort((a, b) => a.sinceMs - b.sinceMs)
    .map(({ namespace, name, step, sinceMs, message }) => ({
      namespace,
      name,
      step,
      since: formatTime(sinceMs),
      message,
    }));
}

/** What quarantines the node comes first, then what stops its pods. A missing mark is rarely why anyone looks. */
function rankAsCause({ check }: Reported, quarantinedFor: string | undefined): number {
  if (check === quarantinedFor) return 0;
  if (isHealthCheck(check)) return 1;
  return check === 'Labels' || check === 'Taints' ? 3 : 2;
}

function worstState(states: readonly NodeState[]): NodeState {
  return states.find((state) => state === 'drifted') ?? states.find((state) => state !== 'compliant') ?? 'compliant';
}

/** Adds since when it has failed, and the lines to change on the node's platform. */
function explain(finding: Reported, node: WindowsNode, fleet: FleetView, poolsKnown: boolean): Reported {
  const since = readFailures(node).find(({ check }) => check === finding.check && finding.result === 'Fail')?.since;
  const spec = poolsKnown ? fleet.pools.byName.get(finding.pool ?? DEFAULTS_NAME)?.spec : undefined;
  const evidence = fleet.evidence.get(node.name) ?? NO_EVIDENCE;
  return { ...finding, since, fix: spec && platformFix({ node, spec, evidence }, finding) };
}

function holdsOf(judged: JudgedNode, checks: readonly ShownFinding[], nowMs: number): Hold[] {
  const { node, membership } = judged;
  const { exemptUntil } = summarise(node, nowMs);
  const spec = membership.owner?.spec;
  const holds = quarantineHolds(judged, nowMs);
  if (spec && isGated(spec, node)) {
    const open = checks.filter(
      ({ check, result }) =>
        check === 'DaemonSets' ||
        (check === 'NodeConditions' && gateAwaitsConditions(spec, node)) ||
        (isGateCheck(spec, check) && (result === 'Fail' || result === 'Unknown')),
    );
    const why =
      open.length > 0
        ? `It waits for ${someOf(open.map(({ check }) => check))}.`
        : 'No check holds it, so check that the operator runs.';
    holds.push({ kind: 'Gated', message: `The startup gate keeps new pods off. ${why}` });
  }
  if (node.cordoned) holds.push({ kind: 'Cordoned', message: 'Someone has cordoned it; winpool never does.' });
  if (exemptUntil) {
    holds.push({
      kind: 'Exempt',
      message: `Until ${exemptUntil}, ${EXEMPT_ANNOTATION} keeps winpool from holding it.`,
    });
  }
  return holds;
}

function quarantineHolds({ node, membership: { owner }, plan }: JudgedNode, nowMs: number): Hold[] {
  const failure = plan.verdicts.find(({ pool }) => pool === owner)?.listedFailure;
  const by = quarantinedBy(node);
  if (by !== undefined) {
    const why = failure ? ` until it passes ${failure.check}` : '';
    return [{ kind: 'Quarantined', message: `Pool ${by} keeps new pods off it${why}.` }];
  }
  if (!failure || !owner?.spec.quarantine) return [];
  const dueAtMs = failure.sinceMs + (parseDurationMs(owner.spec.quarantine.after) ?? 0);
  const limit = owner.status.quarantine?.blockedBy;
  const why = limit ? `The pool's limit ${limit} keeps it in service.` : 'Check that the operator runs.';
  const message =
    nowMs < dueAtMs
      ? `${failure.check} makes it due for quarantine at ${formatTime(dueAtMs)}.`
      : `${failure.check} has made it due for quarantine. ${why}`;
  return [{ kind: 'QuarantinePending', message }];
}
