// Whether the install option `pod-tolerations` is in force, and how reports say so.
import type { ClusterReader } from '../../cluster/reader.ts';
import { isRecord } from '../../model/json.ts';
import type { Owner } from '../../model/owner.ts';
import { restartCommand } from '../../workloads/fixes.ts';
import { daemonSetsToUpdate, POD_TOLERATIONS_POLICY, withPodTolerations } from '../../workloads/pod-tolerations.ts';
import type { RuntimeClasses, Workload } from '../../workloads/workload.ts';
import type { Manifest } from '../input/parse.ts';
import type { Terminal } from '../output/terminal.ts';
import { listIfAvailable } from './cluster.ts';

/** In a report only if the option is installed. */
export interface PodTolerations {
  /** They were last written before the policy was there. */
  daemonSetsToUpdate: Omit<Owner, 'kind'>[];
}

type Stored = { metadata?: unknown; spec?: unknown };

const isPolicy = ({ metadata }: Stored): boolean => isRecord(metadata) && metadata['name'] === POD_TOLERATIONS_POLICY;

/** A binding that someone has narrowed does not count, since it may leave any workload out. */
const bindsPolicy = ({ spec }: Stored): boolean =>
  isRecord(spec) && spec['policyName'] === POD_TOLERATIONS_POLICY && !spec['matchResources'];

export async function hasPodTolerations(reader: ClusterReader, manifests: readonly Manifest[] = []): Promise<boolean> {
  const exists = async (kind: string, resource: string, test: (object: Stored) => boolean): Promise<boolean> => {
    if (manifests.some((manifest) => manifest.kind === kind && test(manifest.object))) return true;
    for (const version of ['v1', 'v1beta1']) {
      const path = `/apis/admissionregistration.k8s.io/${version}/${resource}`;
      if ((await listIfAvailable(reader, path, test)).includes(true)) return true;
    }
    return false;
  };
  return (
    (await exists('MutatingAdmissionPolicyBinding', 'mutatingadmissionpolicybindings', bindsPolicy)) &&
    (await exists('MutatingAdmissionPolicy', 'mutatingadmissionpolicies', isPolicy))
  );
}

/** The workloads with the tolerations that the policy gives them, if the cluster or the manifests have it. */
export async function applyPodTolerations(
  reader: ClusterReader,
  given: readonly Workload[],
  { runtimeClasses, manifests }: { runtimeClasses: RuntimeClasses; manifests: readonly Manifest[] },
): Promise<{ workloads: readonly Workload[]; podTolerations?: PodTolerations }> {
  if (!(await hasPodTolerations(reader, manifests))) return { workloads: given };
  const workloads = withPodTolerations(given, runtimeClasses);
  return { workloads, podTolerations: { daemonSetsToUpdate: daemonSetsToUpdate(workloads) } };
}

export function printPodTolerations(terminal: Terminal, installed: PodTolerations | undefined): void {
  if (!installed) return;
  terminal.line('pod-tolerations is installed, so new pods that select Windows count as tolerating the OS taint.');
  if (installed.daemonSetsToUpdate.length > 0)
    terminal.line('These DaemonSets get their tolerations at their next update, which restarts their pods:');
  for (const daemonSet of installed.daemonSetsToUpdate) terminal.line(`  ${restartCommand(daemonSet)}`);
  terminal.line();
}
