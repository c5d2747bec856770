// What the install option `pod-tolerations` does to workloads. config/components/pod-tolerations/ says the same in CEL.
import { BUILD_LABEL, GATE_TAINT_KEY, LEGACY_OS_LABEL, OS_LABEL, QUARANTINE_TAINT_KEY } from '../api/names.ts';
import { distinctBy } from '../model/group.ts';
import { ownerId, type Owner } from '../model/owner.ts';
import type { Requirement } from '../model/selector.ts';
import { OS_TAINT, tolerates, tolerationOf, type Taint } from '../model/taint.ts';
import { admit, constraintsOf, labelTests, ownConstraints } from './placement.ts';
import { authoredSpec, type RuntimeClasses, type Workload } from './workload.ts';

export const POD_TOLERATIONS_POLICY = 'winpool-pod-tolerations';

const DAEMON_TAINTS: Taint[] = [
  OS_TAINT,
  ...[QUARANTINE_TAINT_KEY, GATE_TAINT_KEY].map((key) => ({ key, effect: 'NoSchedule' })),
];

function asksForWindows({ key, operator, values = [] }: Requirement): boolean {
  if (key !== OS_LABEL && key !== LEGACY_OS_LABEL)
    return key === BUILD_LABEL && (operator === 'In' || operator === 'Exists');
  return values.includes('windows') ? operator === 'In' : operator === 'NotIn' && values.includes('linux');
}

/** The taints that the policy would add a toleration for. */
function missingTolerations(workload: Workload, classes: RuntimeClasses): Taint[] {
  const { spec } = workload.template;
  const isDaemon = workload.kind === 'DaemonSet';
  // A pod reaches the policy with its RuntimeClass merged in. A template does not.
  const constraints = isDaemon ? ownConstraints(spec) : constraintsOf(workload, admit(workload, classes));
  const { nodeSelector, tolerations } = constraints;
  if ([spec.os?.name, nodeSelector[OS_LABEL], nodeSelector[LEGACY_OS_LABEL]].includes('linux')) return [];
  if (spec.os?.name !== 'windows' && !labelTests(constraints).some(asksForWindows)) return [];
  return (isDaemon ? DAEMON_TAINTS : [OS_TAINT]).filter((taint) => !tolerations.some((own) => tolerates(own, taint)));
}

/** The workloads as their next pods would be. A live DaemonSet gets its tolerations only when it is next updated. */
export function withPodTolerations(workloads: readonly Workload[], classes: RuntimeClasses): Workload[] {
  return workloads.map((workload) => {
    const { kind, source, template } = workload;
    const missing = missingTolerations(workload, classes);
    const isLive = source === undefined;
    // Nothing will make a bare pod again.
    if (missing.length === 0 || (isLive && kind === 'Pod')) return workload;
    if (isLive && kind === 'DaemonSet') return { ...workload, toleratedAfterUpdate: missing };
    const tolerations = [...(template.spec.tolerations ?? []), ...missing.map(tolerationOf)];
    return {
      ...workload,
      declared: authoredSpec(workload),
      template: { ...template, spec: { ...template.spec, tolerations } },
    };
  });
}

/**
 * Whether a live DaemonSet may still lack the policy's tolerations once its manifest, if it has one, is applied. Both are
 * from withPodTolerations. A client-side apply sends nothing for an unchanged manifest, and only a toleration that the
 * live one lacks proves a change.
 */
export function mayStillWait({ toleratedAfterUpdate: lacking }: Workload, manifest: Workload | undefined): boolean {
  if (!lacking || !manifest) return lacking !== undefined;
  const { tolerations = [] } = authoredSpec(manifest);
  const needsPolicy = manifest.declared !== undefined;
  return needsPolicy && !lacking.some((taint) => tolerations.some((own) => tolerates(own, taint)));
}

/** Of workloads from withPodTolerations. */
export function daemonSetsToUpdate(workloads: readonly Workload[]): Omit<Owner, 'kind'>[] {
  const waiting = workloads.filter(({ toleratedAfterUpdate }) => toleratedAfterUpdate);
  return distinctBy(waiting, ownerId).map(({ namespace, name }) => ({ namespace, name }));
}
