// The findings about pools and nodes: which line each belongs to, and whether the files are its cause.
import type { Source } from '../../files/source.ts';
import { isRecord } from '../../model/json.ts';
import { visibleChanges, type SettledNode } from '../../policy/fleet.ts';
import { indexPools, resolveMembership, type PoolSet } from '../../policy/node/membership.ts';
import { DISPLACED } from '../../workloads/accept.ts';
import type { Reported } from '../fleet/findings.ts';
import type { Proposal, ProposalProblem } from '../plan/proposals.ts';
import type { Transition, AffectedWorkload } from '../plan/workloads.ts';
import type { CheckFinding } from './report.ts';

/** The field of a pool's spec that each check judges by. */
const FIELD_OF_CHECK: Partial<Record<string, string>> = {
  Labels: 'labels',
  Taints: 'taints',
  WindowsBuild: 'builds',
  PatchLevel: 'patchFloors',
  DeniedPatch: 'deniedPatches',
  UpdateAge: 'updates',
  KnownIssue: 'updates',
  NodeConditions: 'health',
  PodLifecycle: 'health',
  Disk: 'host',
  DomainJoined: 'host',
  PauseImage: 'host',
  Runtime: 'runtime',
  KubeletVersion: 'kubelet',
  WindowsPriorityClass: 'kubelet',
  Reserved: 'kubelet',
  KubeletSettings: 'kubelet',
  NodeConflict: 'nodeSelector',
  RuntimeClassConflict: 'runtimeClass',
  InvalidSpec: 'kubelet',
};

export function invalidPoolFinding({ pool, source, message }: ProposalProblem): CheckFinding {
  return { pool, check: 'Pool', result: 'Fail', reason: 'InvalidSpec', message, ...source, fromFiles: true };
}

/** The line of the first of these fields that the pool has, or else of its spec. */
function sourceOfField({ source, lineOf, spec }: Proposal, ...fields: (string | undefined)[]): Source {
  const field = fields.find((name) => name !== undefined && Object.hasOwn(spec ?? {}, name));
  return { file: source.file, line: lineOf(field ? ['spec', field] : ['spec']) };
}

/** The pools of one change, and the nodes that they reach. */
export class ProposedPools {
  private readonly proposals: ReadonlyMap<string | undefined, Proposal>;
  private readonly nodes: ReadonlyMap<string | undefined, SettledNode>;
  private readonly livePools: PoolSet;

  constructor(proposals: readonly Proposal[], { settled, pools }: Transition) {
    this.proposals = new Map(proposals.map((proposal) => [proposal.name, proposal]));
    this.nodes = new Map(settled.map((entry) => [entry.node.name, entry]));
    this.livePools = indexPools(pools.before);
  }

  /** The field that costs a workload its place, if a pool in the files changes the nodes that it loses. */
  sourceOfLoss({ reason, blockedBy, lostNodes = [] }: AffectedWorkload): Source | undefined {
    const proposals = [...this.proposals.values()];
    if (reason !== DISPLACED) {
      const holding = proposals.find(({ spec }) => isRecord(spec) && (spec['quarantine'] ?? spec['startupGate']));
      return holding && sourceOfField(holding, 'quarantine', 'startupGate');
    }
    const node = lostNodes.find((name) => visibleChanges(this.nodes.get(name)?.changes ?? []).length > 0);
    const proposal = this.proposalFor(node);
    const fields = blockedBy === 'Taint' ? ['taints', 'osTaint'] : ['labels', 'nodeSelector'];
    return proposal && sourceOfField(proposal, ...fields);
  }

  /** The pool in the files that takes this node or lets it go. */
  private proposalFor(node: string | undefined): Proposal | undefined {
    const entry = this.nodes.get(node);
    if (!entry) return undefined;
    const before = resolveMembership(entry.before, this.livePools);
    const names = [entry.membership.owner?.name, before.owner?.name, before.record?.pool];
    return names.map((name) => this.proposals.get(name)).find(Boolean);
  }

  /** A finding about a pool that is not in the files goes to the one there that trades nodes with it. */
  locate(finding: Reported): CheckFinding[] {
    const [first] = this.proposals.values();
    const own = this.proposals.get(finding.pool);
    const proposal = own ?? this.proposalFor(finding.node) ?? first;
    if (!proposal) return [];
    const field =
      own || finding.check === 'Pool' ? (FIELD_OF_CHECK[finding.reason] ?? FIELD_OF_CHECK[finding.check]) : undefined;
    return [{ ...finding, ...sourceOfField(proposal, field), fromFiles: this.causes(finding) }];
  }

  private causes({ pool, node, reason }: Reported): boolean {
    // A finding with no node is about a pool's spec: its validity, its RuntimeClass, or a setting that cannot work.
    if (node === undefined) return pool === undefined || this.proposals.has(pool);
    const entry = this.nodes.get(node);
    if (reason !== 'NodeConflict' || !entry) return false;
    if (this.proposals.has(pool) || this.proposals.has(entry.membership.owner?.name)) return true;
    // Two other pools can come to tie, when the one that outranked them lets the node go.
    return resolveMembership(entry.before, this.livePools).owner?.name !== entry.membership.owner?.name;
  }
}
