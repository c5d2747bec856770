// Fixes are YAML for the pod's spec: comments that say what to do, then the lines to set. A field in them is whole, with
// what the workload has there already, because pasting or patching a list replaces it.
import { stringify } from 'yaml';
import { BUILD_LABEL, LEGACY_OS_LABEL, OS_LABEL } from '../api/names.ts';
import type { Owner } from '../model/owner.ts';
import type { Labels } from '../model/selector.ts';
import { tolerates, tolerationOf, type Taint, type Toleration } from '../model/taint.ts';
import { oneLine } from '../model/text.ts';
import { FOR_KUBECTL } from '../model/yaml.ts';
import { buildLabel } from '../windows/builds.ts';
import { ownConstraints } from './placement.ts';
import { authoredSpec, type Workload } from './workload.ts';

/** What admission gives every pod, for this long. */
const DEFAULT_TOLERATION = { key: /^node\.kubernetes\.io\/(?:not-ready|unreachable)$/, seconds: 300 };

export function fix(advice: string, lines: object = {}): string {
  const yaml = Object.keys(lines).length > 0 ? stringify(lines, { ...FOR_KUBECTL, lineWidth: 0 }) : '';
  return `# ${oneLine(advice, 4000)}\n${yaml}`;
}

export function setInSpec(lines: object): string {
  return fix("Set in the pod's spec:", lines);
}

export const NON_ROOT_FIX = fix("Keep runAsNonRoot, and set in the container's securityContext:", {
  windowsOptions: { runAsUserName: 'ContainerUser' },
});

export const INJECTION_FIX = fix(
  "Turn injection off for this workload, by the injector's label or annotation, or give the injector an image for this node.",
);

export const HOST_PROCESS_FIX = fix(
  'Use an image with a variant for each build, or one that is built on mcr.microsoft.com/oss/kubernetes/windows-host-process-containers-base-image, which any build can pull.',
);

export const MIRROR_ADVICE = 'If it comes from a mirror, check that every platform was copied.';

/** For a workload that a selector would take off nodes that it is meant for. */
export function variantAdvice(platform: string): string {
  return fix(`Use an image that has a variant for ${platform} too. ${MIRROR_ADVICE}`);
}

/** Its nodeSelector with these labels, and without those keys. */
export function selectorLines(workload: Workload, labels: Labels, removed: readonly string[] = []): object {
  const kept = Object.entries(authoredSpec(workload).nodeSelector ?? {}).filter(([key]) => !removed.includes(key));
  return { nodeSelector: { ...Object.fromEntries(kept), ...labels } };
}

export function linuxLines(workload: Workload): object {
  return selectorLines(workload, { [OS_LABEL]: 'linux' }, [LEGACY_OS_LABEL, BUILD_LABEL]);
}

/** Its tolerations, and one more for each taint. Nothing if there is no taint. */
export function tolerationLines(workload: Workload, taints: readonly Taint[]): object {
  if (taints.length === 0) return {};
  const isDefault = ({ key = '', tolerationSeconds }: Toleration): boolean =>
    workload.admitted && DEFAULT_TOLERATION.key.test(key) && tolerationSeconds === DEFAULT_TOLERATION.seconds;
  const kept = (authoredSpec(workload).tolerations ?? []).filter((toleration) => !isDefault(toleration));
  return { tolerations: [...kept, ...taints.map(tolerationOf)] };
}

export function restartCommand({ namespace, name }: Omit<Owner, 'kind'>): string {
  return `kubectl -n ${namespace} rollout restart daemonset ${name}`;
}

/** A comment to put before a fix, if `pod-tolerations` would give the DaemonSet all that it lacks for these taints. */
export function updateAdvice(workload: Workload, taints: readonly Taint[]): string {
  const coming = (workload.toleratedAfterUpdate ?? []).map(tolerationOf);
  const suffices =
    taints.length > 0 && taints.every((taint) => coming.some((toleration) => tolerates(toleration, taint)));
  return suffices
    ? fix(`pod-tolerations adds these tolerations at its next update, with no edit: ${restartCommand(workload)}`)
    : '';
}

/** Its required node affinity, narrowed to these builds. A nodeSelector can name only one. */
export function buildAffinityLines(workload: Workload, builds: readonly number[]): object {
  const test = { key: BUILD_LABEL, operator: 'In', values: builds.map(buildLabel) };
  const nodeSelectorTerms = (ownConstraints(authoredSpec(workload)).terms ?? [{}]).map((term) => ({
    ...term,
    matchExpressions: [...(term.matchExpressions ?? []).filter(({ key }) => key !== BUILD_LABEL), test],
  }));
  return { affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } } };
}
