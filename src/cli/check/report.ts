import type { Source } from '../../files/source.ts';
import type { Skipped } from '../../cluster/reader.ts';
import type { Owner } from '../../model/owner.ts';
import type { Sorted } from '../../workloads/accept.ts';
import { describeOwner } from '../../workloads/workload.ts';
import type { Reported } from '../fleet/findings.ts';
import type { Assumptions } from '../offline.ts';
import type { PlanReport } from '../plan/report.ts';
import type { Unchecked } from '../workloads/manifests.ts';
import type { PodTolerations } from '../workloads/pod-tolerations.ts';

/** `file` and `line` say where to make the fix, or which line brings the finding to light. */
export interface CheckFinding extends Omit<Reported, 'source'>, Partial<Owner>, Source {
  /** Whether the files are its cause. Only these findings decide the exit code. */
  fromFiles: boolean;
  /** For a workload, the same as `reason`. */
  problem?: string;
  /** For a workload in the files, `file:line`; for a node, where the evidence is from. */
  source?: string;
}

export interface CheckReport extends Sorted<CheckFinding>, Pick<PlanReport, 'pools' | 'nodes' | 'runtimeClasses'> {
  /** Whether applying the pools would change anything. Offline, that is not known. */
  pending: boolean | null;
  /** How many the files have. */
  workloads: number;
  unchecked: Unchecked[];
  podTolerations?: PodTolerations;
  offline?: Assumptions;
  skipped: Skipped[];
}

/** `Workload/WrongOS` */
export function ruleOf({ check, reason }: CheckFinding): string {
  return `${check}/${reason}`;
}

/** `Deployment shop/web`, or `pool ws2022`. */
export function subjectOf({ kind, namespace = '', name = '', pool }: CheckFinding): string {
  if (kind !== undefined) return describeOwner({ kind, namespace, name });
  return pool === undefined ? 'the pools' : `pool ${pool}`;
}
