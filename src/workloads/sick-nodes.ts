// Moves the blame for a workload's failure to its node, where the node fails a health check.
import type { Finding } from '../api/finding.ts';
import { getOrCompute } from '../model/memo.ts';
import { ownerId, type Owner } from '../model/owner.ts';
import { compareText } from '../model/text.ts';
import { diagnoseMessage, type Step } from '../windows/pod-faults.ts';
import { symptomOf } from './messages.ts';
import { hasWindowsSelector, ownConstraints } from './placement.ts';
import type { Failure, Workload } from './workload.ts';

export interface SickNode extends Pick<Finding, 'check' | 'reason' | 'observed' | 'message'> {
  node: string;
  /** The workloads that fail there because of it. */
  victims: Owner[];
}

const STEP_OF_REASON: [RegExp, Step][] = [
  [/^(FailedCreatePodSand[Bb]ox|NetworkNotReady|ContainerCreating)$/, 'sandbox'],
  [/^(FailedKillPod|Terminating)$/, 'stop'],
  [/^(Failed|StartError|ContainerCannotRun|(Run|Create)ContainerError|ErrImagePull)$/, 'container'],
];
const DUE_TO_CONDITIONS = /^(Evicted|NodeNotReady|NodeLost|NetworkNotReady|ContainerCreating|Terminating)$/;

/** These only repeat that something failed. */
const ECHO = /^(BackOff|CrashLoopBackOff|FailedSync|SandboxChanged|Unhealthy)$/;

function isDueTo({ check }: Finding, failure: Failure, { template }: Workload): boolean {
  const { reason, message } = failure;
  const symptom = symptomOf(failure);
  // EKS gives an address only to a pod whose nodeSelector names Windows.
  if (symptom === 'noPodAddress') return hasWindowsSelector(ownConstraints(template.spec));
  if (symptom !== undefined && symptom !== 'sandboxImage') return false;
  if (check === 'NodeConditions' && DUE_TO_CONDITIONS.test(reason)) return true;
  const step = STEP_OF_REASON.find(([pattern]) => pattern.test(reason))?.[1];
  return step !== undefined && diagnoseMessage(step, `${reason}: ${message}`).blame !== 'workload';
}

/**
 * `failureOf` gives the health check that a node fails, if any. The workloads come back without the failures that it
 * explains; one that has a cause of its own, such as a missing Secret, keeps it.
 */
export function blameSickNodes(
  all: readonly Workload[],
  failureOf: (node: string) => Finding | undefined,
): { workloads: Workload[]; sickNodes: SickNode[] } {
  const failingOn = new Set(all.flatMap(({ failures }) => failures.map(({ node }) => node)));
  const findings = new Map([...failingOn].map((node) => [node, failureOf(node)]));
  const victims = new Map<string, Map<string, Owner>>();
  const workloads = all.map((workload) => {
    const { kind, namespace, name } = workload;
    const due = workload.failures.filter((failure) => {
      const finding = findings.get(failure.node);
      return finding !== undefined && isDueTo(finding, failure, workload);
    });
    const nodes = new Set(due.map(({ node }) => node));
    for (const node of nodes) {
      getOrCompute(victims, node, () => new Map()).set(ownerId(workload), { kind, namespace, name });
    }
    // SandboxImage stays a finding of the workload too, since scripts act on it.
    const isExplained = (failure: Failure): boolean =>
      due.includes(failure)
        ? symptomOf(failure) !== 'sandboxImage'
        : nodes.has(failure.node) && ECHO.test(failure.reason);
    return nodes.size > 0 ? { ...workload, failures: workload.failures.filter((one) => !isExplained(one)) } : workload;
  });
  const sickNodes = [...findings].flatMap(([node, finding]) => {
    const owners = victims.get(node);
    if (!finding || !owners) return [];
    const { check, reason, observed, message } = finding;
    return { node, check, reason, observed, message, victims: [...owners.values()] };
  });
  return { workloads, sickNodes: sickNodes.sort((a, b) => compareText(a.node, b.node)) };
}
