// The workloads in the files, on the cluster as the files would leave it, and the live ones that the files strand.
import { parseSource, type Source } from '../../files/source.ts';
import { ownerId } from '../../model/owner.ts';
import { DISPLACED } from '../../workloads/accept.ts';
import { Fleet } from '../../workloads/fleet.ts';
import { daemonSetsToUpdate, mayStillWait, withPodTolerations } from '../../workloads/pod-tolerations.ts';
import { withPoolTaints } from '../../workloads/pools.ts';
import type { Workload } from '../../workloads/workload.ts';
import type { RegistryFlags } from '../flags.ts';
import type { Manifest } from '../input/parse.ts';
import { reviewWith } from '../offline.ts';
import {
  changeOf,
  displacedFindings,
  findAffected,
  type Transition,
  type AffectedWorkload,
} from '../plan/workloads.ts';
import type { Session } from '../session.ts';
import { gmsaSupportFor } from '../workloads/gmsa.ts';
import { applyPodTolerations, type PodTolerations } from '../workloads/pod-tolerations.ts';
import { askRegistries } from '../workloads/registry.ts';
import type { CheckFinding } from './report.ts';

export interface Files {
  manifests: readonly Manifest[];
  workloads: readonly Workload[];
  /** The line that costs a workload its place. */
  blame: (finding: AffectedWorkload) => Source;
}

export interface CheckedWorkloads {
  findings: CheckFinding[];
  /** Those whose annotations count. */
  workloads: readonly Workload[];
  podTolerations: PodTolerations | undefined;
}

export async function checkWorkloads(
  session: Session,
  transition: Transition,
  files: Files,
  options: RegistryFlags,
): Promise<CheckedWorkloads> {
  const { reader } = session;
  const change = changeOf(transition);
  const { after, runtimeClassesAfter: runtimeClasses } = change;
  const fleet = new Fleet(withPoolTaints(after, transition.pools.after));
  const gmsa = await gmsaSupportFor(reader, files.workloads, files.manifests);
  const asked = await askRegistries(session, files.workloads, { fleet, runtimeClasses }, options);
  const { workloads, podTolerations } = await applyPodTolerations(reader, asked, { ...files, runtimeClasses });
  const reviewed = reviewWith(reader, workloads, { fleet, runtimeClasses, gmsa }).findings.map(
    (finding): CheckFinding => ({
      check: 'Workload',
      reason: finding.problem,
      ...finding,
      ...parseSource(finding.source ?? ''),
      fromFiles: true,
    }),
  );

  const inFiles = new Map(workloads.map((workload) => [ownerId(workload), workload]));
  let waiting: Workload[] = [];
  const affected = await findAffected(reader, transition, {
    revise: (read) => {
      const live = podTolerations ? withPodTolerations(read, runtimeClasses) : read;
      waiting = live.filter((workload) => mayStillWait(workload, inFiles.get(ownerId(workload))));
      return withRevisions(live, inFiles);
    },
    alwaysRead: podTolerations !== undefined,
  });
  const told = new Set(
    reviewed.map(({ source, reason }) => `${source} ${reason === 'Unschedulable' ? DISPLACED : reason}`),
  );
  const failing = new Set(affected.findings.filter(({ reason }) => reason === DISPLACED).map(ownerId));
  const inDoubt = waiting.filter((workload) => inFiles.has(ownerId(workload)) && !failing.has(ownerId(workload)));
  const doubts = displacedFindings(inDoubt, change).map(unlessUpdated);
  const stranded = [...affected.findings, ...doubts].flatMap((finding): CheckFinding | [] => {
    const source = inFiles.get(ownerId(finding))?.source;
    if (told.has(`${source} ${finding.reason}`)) return [];
    const place = source === undefined ? files.blame(finding) : parseSource(source);
    return { ...finding, problem: finding.reason, source, ...place, fromFiles: true };
  });
  const live = affected.workloads.filter((workload) => !inFiles.has(ownerId(workload)));
  return {
    findings: [...reviewed, ...stranded],
    workloads: [...workloads, ...live],
    podTolerations: podTolerations && { daemonSetsToUpdate: daemonSetsToUpdate(waiting) },
  };
}

/** Only a warning: whether the DaemonSet is updated depends on how its manifest is applied. */
function unlessUpdated(finding: AffectedWorkload): AffectedWorkload {
  const doubt = 'That holds until it is updated, which a client-side apply of an unchanged manifest does not do.';
  return { ...finding, result: 'Warn', message: `${finding.message} ${doubt}` };
}

/** The live workloads, with the files' version in place of each that they have too. */
function withRevisions(live: readonly Workload[], inFiles: ReadonlyMap<string, Workload>): Workload[] {
  return live.map((workload) => {
    const revision = inFiles.get(ownerId(workload));
    // Where its pods run may be the only sign that it is for Windows.
    return revision ? { ...revision, runningOn: workload.runningOn } : workload;
  });
}
