// Which stuck pods are the node's fault, and from when.
import { groupBy } from '../../model/group.ts';
import type { WindowsNode } from '../../model/node.ts';
import { compareText } from '../../model/text.ts';
import type { PodReport, StuckPod } from '../../windows/pod-faults.ts';
import { podName } from './pod.ts';

/** Pods that are stuck at one step, for a cause that lies with the node. */
export interface Symptom {
  /** The one whose message tells most comes first. */
  victims: [StuckPod, ...StuckPod[]];
  /** When it will have lasted long enough to fail the check. */
  dueAtMs: number;
}

/** Without one of these, a node that offers no addresses may just use another network plugin. */
const EKS_LABELS = ['eks.amazonaws.com/nodegroup', 'alpha.eksctl.io/nodegroup-name', 'karpenter.k8s.aws/ec2nodeclass'];

type Node = Pick<WindowsNode, 'labels' | 'podAddresses' | 'createdMs'>;

/** The pods that are still evidence: a start since their last attempt shows that the node works again. */
export function suspectsOn(node: Node, report: PodReport, countFromMs: number): StuckPod[] {
  const { lastStartMs } = report;
  return withAddressFaults(node, report).flatMap((pod) => {
    if (pod.step === 'stop') return { ...pod, sinceMs: Math.max(pod.sinceMs, countFromMs) };
    const outdated = pod.lastMs < countFromMs || (lastStartMs > pod.sinceMs && lastStartMs >= pod.lastMs);
    return outdated ? [] : { ...pod, sinceMs: Math.max(pod.sinceMs, countFromMs, lastStartMs) };
  });
}

/** A pod that was never given an address reads the same whatever the cause. The node's capacity tells them apart. */
function withAddressFaults(node: Node, { stuck, unaddressed }: PodReport): readonly StuckPod[] {
  if (node.podAddresses) return stuck;
  const own = stuck.map((pod): StuckPod =>
    pod.fault === 'eksAddress' ? { ...pod, fault: 'eksCapacity', blame: 'node' } : pod,
  );
  if (!unaddressed || (node.podAddresses === undefined && !EKS_LABELS.some((key) => key in node.labels))) return own;
  // A new node gets its capacity a little after it joins.
  const sinceMs = Math.max(unaddressed.sinceMs, node.createdMs);
  // A capacity of 0 shows that the node takes its addresses from EKS and has none now, whatever has started or rebooted.
  return [...own, { ...unaddressed, sinceMs, lastMs: node.podAddresses === 0 ? Infinity : unaddressed.lastMs }];
}

/** When the pod will have been stuck for long enough to count. */
export function countsAtMs({ sinceMs, notBeforeMs = 0 }: StuckPod, afterMs: number): number {
  return Math.max(sinceMs + afterMs, notBeforeMs);
}

/** The earliest due first. */
export function symptomsOf(suspects: readonly StuckPod[], afterMs: number): Symptom[] {
  const dueAtMs = (pod: StuckPod): number => countsAtMs(pod, afterMs);
  return [...groupBy(suspects, ({ step }) => step).values()]
    .flatMap((atStep) => {
      const byTime = atStep.toSorted((a, b) => dueAtMs(a) - dueAtMs(b));
      // The first pod that makes it the node's fault: by its message, or by being the second workload.
      const decisive = byTime.find(({ blame, workload }) => blame === 'node' || workload !== byTime[0]?.workload);
      const [first, ...others] = atStep.toSorted(mostTellingFirst);
      return decisive && first ? [{ victims: [first, ...others], dueAtMs: dueAtMs(decisive) } satisfies Symptom] : [];
    })
    .sort((a, b) => a.dueAtMs - b.dueAtMs);
}

function mostTellingFirst(a: StuckPod, b: StuckPod): number {
  const rank = ({ blame, fault }: StuckPod): number => (blame === 'node' ? 0 : fault === 'unrecognised' ? 2 : 1);
  return rank(a) - rank(b) || compareText(podName(a), podName(b));
}
