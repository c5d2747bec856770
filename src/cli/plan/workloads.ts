// What a change to pools would do to live workloads.
import type { V1RuntimeClass } from '@kubernetes/client-node';
import type { Pool } from '../../api/pool.ts';
import type { ClusterReader } from '../../cluster/reader.ts';
import type { WindowsNode } from '../../model/node.ts';
import { ownerId, type Owner } from '../../model/owner.ts';
import type { SettledNode } from '../../policy/fleet.ts';
import { DISPLACED, type Acceptance, type Sorted } from '../../workloads/accept.ts';
import { findDisplaced, type Change, type Displaced } from '../../workloads/displaced.ts';
import { Fleet } from '../../workloads/fleet.ts';
import { runtimeClassSchema } from '../../workloads/pod-spec.ts';
import { daemonSetsToUpdate, withPodTolerations } from '../../workloads/pod-tolerations.ts';
import { withPoolTaints } from '../../workloads/pools.ts';
import { reviewWorkloads, type Review } from '../../workloads/review.ts';
import { lastingTaints, type ClusterNode, type RuntimeClasses, type Workload } from '../../workloads/workload.ts';
import type { Reported } from '../fleet/findings.ts';
import type { Session } from '../session.ts';
import { applyAcceptances } from '../workloads/accept.ts';
import { readWorkloads } from '../workloads/cluster.ts';
import { hasPodTolerations, type PodTolerations } from '../workloads/pod-tolerations.ts';

/** A finding about a live workload that the change would displace, or keep off quarantined or gated nodes. */
export type AffectedWorkload = Reported &
  Owner &
  Partial<Pick<Displaced, 'lostNodes' | 'blockedBy'>> & { fix: string; lostNodeCount?: number };

/** What a plan's report says of workloads beside its findings. */
export type PlannedWorkloads = Omit<Sorted<AffectedWorkload>, 'findings'> & { podTolerations?: PodTolerations };

/** Thousands of workloads can each lose thousands of nodes, which would make the report huge. */
const MAX_NODES_NAMED = 20;
const QUARANTINE_PROBLEM = 'QuarantineNotTolerated';

/** The cluster before and after the proposed pools are applied. */
export interface Transition {
  /** Of every OS. */
  nodes: readonly ClusterNode[];
  settled: readonly SettledNode[];
  /** Undefined if they could not be read. */
  classes: { before: readonly V1RuntimeClass[]; after: readonly V1RuntimeClass[] } | undefined;
  pools: { before: readonly Pool[]; after: readonly Pool[] };
  /** Whether any label, taint or RuntimeClass changes. */
  changesMarks: boolean;
}

export interface PlanScope {
  /** Omitted: every namespace. */
  namespace?: string;
  /** From readAcceptances. */
  fileAcceptances: readonly Acceptance[] | undefined;
}

/** What the change would do to live workloads, less what is accepted. */
export async function planWorkloads(
  session: Session,
  transition: Transition,
  { namespace, fileAcceptances }: PlanScope,
): Promise<PlannedWorkloads & Sorted<AffectedWorkload>> {
  const installed = await hasPodTolerations(session.reader);
  const revise = (live: readonly Workload[]): readonly Workload[] =>
    installed ? withPodTolerations(live, changeOf(transition).runtimeClassesAfter) : live;
  const { findings, workloads } = await findAffected(session.reader, transition, {
    namespace,
    revise,
    alwaysRead: installed,
  });
  const sorted = applyAcceptances(session, findings, {
    fileAcceptances,
    workloads,
    lookedFor: (one) => one.problem === DISPLACED && one.namespace === (namespace ?? one.namespace),
  });
  if (!installed) return sorted;
  return { ...sorted, podTolerations: { daemonSetsToUpdate: daemonSetsToUpdate(workloads) } };
}

interface Search {
  namespace?: string;
  /** Makes the edits that come with the change. */
  revise: (live: readonly Workload[]) => readonly Workload[];
  /** Otherwise live workloads are read only if the change can do anything to them. */
  alwaysRead: boolean;
}

export async function findAffected(
  reader: ClusterReader,
  transition: Transition,
  { namespace, revise, alwaysRead }: Search,
): Promise<{ findings: AffectedWorkload[]; workloads: readonly Workload[] }> {
  const change = changeOf(transition);
  const held = {
    before: withPoolTaints(change.before, transition.pools.before),
    after: withPoolTaints(change.after, transition.pools.after),
  };
  const [keysBefore, keysAfter] = [held.before, held.after].map((nodes) =>
    JSON.stringify(nodes.map((node) => node.temporaryTaints)),
  );
  const changesHolds = keysBefore !== keysAfter;
  const workloads =
    alwaysRead || transition.changesMarks || changesHolds
      ? revise((await readWorkloads(reader, { namespace })).workloads)
      : [];
  const findings = [
    ...displacedFindings(workloads, change),
    ...(changesHolds ? quarantineFindings(workloads, { ...change, ...held }) : []),
  ];
  return { findings, workloads };
}

export function changeOf({ nodes, settled, classes }: Transition): Change {
  const byName = new Map(settled.map((entry) => [entry.node.name, entry]));
  const fleetAt = (moment: 'before' | 'node'): ClusterNode[] =>
    nodes.map((node) => withMarksOf(node, byName.get(node.name)?.[moment]));
  const parse = (all: readonly V1RuntimeClass[] | undefined): RuntimeClasses =>
    all?.map((one) => runtimeClassSchema.parse(one));
  return {
    before: fleetAt('before'),
    after: fleetAt('node'),
    runtimeClasses: parse(classes?.before),
    runtimeClassesAfter: parse(classes?.after),
  };
}

export function displacedFindings(workloads: readonly Workload[], change: Change): AffectedWorkload[] {
  return findDisplaced(workloads, change).map(({ lostNodes, ...displaced }) => ({
    check: 'Workload',
    result: 'Fail',
    reason: DISPLACED,
    ...displaced,
    lostNodes: lostNodes.slice(0, MAX_NODES_NAMED),
    lostNodeCount: lostNodes.length,
  }));
}

/** The DaemonSets that quarantine or the gate would keep off a node, where today they would not. */
function quarantineFindings(workloads: readonly Workload[], change: Change): AffectedWorkload[] {
  const daemons = workloads.filter(({ kind }) => kind === 'DaemonSet');
  const warnings = (nodes: readonly ClusterNode[], runtimeClasses: RuntimeClasses): Review['findings'] =>
    reviewWorkloads(daemons, { fleet: new Fleet(nodes), runtimeClasses }).findings.filter(
      ({ problem }) => problem === QUARANTINE_PROBLEM,
    );
  const known = new Set(warnings(change.before, change.runtimeClasses).map((one) => ownerId(one) + one.fix));
  return warnings(change.after, change.runtimeClassesAfter)
    .filter((one) => !known.has(ownerId(one) + one.fix))
    .map(({ problem, kind, namespace, name, result, message, fix }) => ({
      check: 'Workload',
      result,
      reason: problem,
      kind,
      namespace,
      name,
      message,
      fix,
    }));
}

function withMarksOf(node: ClusterNode, marks: WindowsNode | undefined): ClusterNode {
  return marks ? { ...node, labels: marks.labels, taints: lastingTaints(marks) } : node;
}
