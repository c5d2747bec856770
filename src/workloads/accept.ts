// Findings that someone has accepted, by an annotation or in a file, and the acceptances that have no effect.
import { distinctBy, groupBy } from '../model/group.ts';
import { ownerId, type Owner } from '../model/owner.ts';
import { DAY_MS, parseTimeMs } from '../model/time.ts';
import { ACCEPT_PREFIX } from './pod-spec.ts';
import { PROBLEM_NAMES } from './problem.ts';
import type { Workload } from './workload.ts';

/** What `plan` finds of a workload that would lose its place. */
export const DISPLACED = 'Displaced';
export const ACCEPTABLE_PROBLEMS: readonly string[] = [...PROBLEM_NAMES, DISPLACED];

export interface Acceptance extends Owner {
  problem: string;
  reason: string;
  /** A time, or the last day on which it holds, in UTC. */
  until?: string;
  by: 'annotation' | 'file';
  /** The file and line of the entry, or of the annotated manifest. */
  source?: string;
}

/** `workloads` names a finding by its problem, and `plan` by its reason. */
export type Acceptable = Partial<Owner> & { problem?: string; reason?: string; source?: string };

export type Accepted<Finding> = Finding & { acceptance: Omit<Acceptance, keyof Owner | 'problem'> };

export interface UnusedAcceptance extends Acceptance {
  cause: 'NoReason' | 'Expired' | 'Unmatched';
}

export interface Sorted<Finding> {
  findings: Finding[];
  accepted: Accepted<Finding>[];
  unusedAcceptances: UnusedAcceptance[];
}

export function annotatedAcceptances(workloads: readonly Workload[]): Acceptance[] {
  const all = workloads.flatMap(({ kind, namespace, name, source, annotations }) =>
    Object.entries(annotations)
      .filter(([key]) => key.startsWith(ACCEPT_PREFIX))
      .map(([key, reason]): Acceptance => {
        const problem = key.slice(ACCEPT_PREFIX.length);
        return { kind, namespace, name, problem, reason: reason.trim(), by: 'annotation', source };
      }),
  );
  // A live owner is several workloads: its template, and its pods of each revision.
  return distinctBy(all, (acceptance) => JSON.stringify(acceptance));
}

/** Moves the accepted findings aside. Those that are not about a workload stay. */
export function acceptFindings<Finding extends Acceptable>(
  all: readonly Finding[],
  acceptances: readonly Acceptance[],
  nowMs: number,
): Sorted<Finding> {
  const valid = groupBy(
    acceptances.filter((acceptance) => !flawOf(acceptance, nowMs)),
    keyOf,
  );
  const used = new Set<Acceptance>();
  const findings: Finding[] = [];
  const accepted: Accepted<Finding>[] = [];
  for (const finding of all) {
    // Two manifests can hold the same workload, as overlays do, and an annotation speaks only for its own.
    const matching = (valid.get(keyOf(finding)) ?? []).filter(
      ({ by, source }) => by === 'file' || source === finding.source,
    );
    for (const acceptance of matching) used.add(acceptance);
    if (matching[0]) {
      const { reason, until, by, source } = matching[0];
      accepted.push({ ...finding, acceptance: { reason, until, by, source } });
    } else findings.push(finding);
  }
  const unusedAcceptances = acceptances
    .filter((acceptance) => !used.has(acceptance))
    .map((acceptance) => ({ ...acceptance, cause: flawOf(acceptance, nowMs) ?? ('Unmatched' as const) }));
  return { findings, accepted, unusedAcceptances };
}

function keyOf({ kind = '', namespace = '', name = '', problem, reason }: Acceptable): string {
  return `${ownerId({ kind, namespace, name })} ${problem ?? reason}`;
}

function flawOf({ reason, until }: Acceptance, nowMs: number): UnusedAcceptance['cause'] | undefined {
  if (!reason) return 'NoReason';
  if (until === undefined) return undefined;
  const endMs = (parseTimeMs(until) ?? 0) + (until.includes('T') ? 0 : DAY_MS);
  return nowMs >= endMs ? 'Expired' : undefined;
}
